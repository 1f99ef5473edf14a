// A file that replaces another whole or not at all, whenever the process or the machine stops.
#pragma once

#include <filesystem>
#include <span>

namespace troupe::detail {

/// Writes to PATH.partial, which it locks, so writers of one path take turns and what a killed one left is reused.
/// Everything throws `file_error`.
class AtomicFile {
 public:
  enum class IfLocked : bool { wait, fail };

  explicit AtomicFile(const std::filesystem::path& path, IfLocked if_locked = IfLocked::wait);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Removes the partial file unless it was committed.
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  class Descriptor {
   public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { reset(-1); }

    void reset(int number);
    [[nodiscard]] int get() const { return number_; }

   private:
    int number_;
  };

  bool lock_partial(IfLocked if_locked);
  void require(bool succeeded, const char* step) const;

  std::filesystem::path path_;
  std::filesystem::path partial_;
  Descriptor file_;
  bool committed_ = false;
};

}  // namespace troupe::detail

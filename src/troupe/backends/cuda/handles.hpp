// Owners of the driver's objects. No destructor throws, even when the context is lost or the process is exiting.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include <troupe/backends/cuda/driver.hpp>

namespace troupe::detail::cuda {

/// A reference to a device's primary context, which troupe shares with the CUDA runtime and its libraries.
class Context {
 public:
  explicit Context(int index);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] CUdevice device() const { return device_; }

  /// Records that a wait has passed its deadline. Freeing anything would wait for the same work, so nothing is freed.
  void give_up() { stuck_ = true; }
  [[nodiscard]] bool stuck() const { return stuck_; }

  /// Calls `free` with the context current, unless the device is stuck.
  void release(const std::function<void()>& free) const noexcept;

 private:
  friend class Scope;

  CUdevice device_;
  CUcontext handle_ = nullptr;
  std::atomic<bool> stuck_ = false;
};

/// Makes a context current on this thread, and hides its calls from the application's graph capture. The thread's
/// own context and capture mode come back afterwards. A failure shows in the first call made inside the scope.
class Scope {
 public:
  explicit Scope(const Context& context) noexcept;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  [[nodiscard]] bool entered() const { return pushed_; }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool exchanged_;
  bool pushed_;
};

/// A stream that does not synchronise with the application's default stream. Make and use it inside a `Scope`.
class Stream {
 public:
  enum class Priority : std::uint8_t { normal, urgent };

  Stream(Context& context, Priority priority);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  /// Waits for the stream's work first.
  ~Stream();

  [[nodiscard]] CUstream handle() const { return handle_; }

  /// Waits for the stream's work. Throws `device_lost`, naming the step, if it fails or takes 30 seconds.
  void finish(const char* step);

 private:
  CUresult wait() noexcept;

  Context& context_;
  CUstream handle_ = nullptr;
};

/// A point in a stream. Make and use it inside a `Scope`.
class Event {
 public:
  /// Marks the end of the work that the stream has now.
  Event(const Context& context, const Stream& stream);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  /// Has no deadline, so call it only once the stream has passed the point. A fault shows in the stream, not here.
  void synchronise() const noexcept;

 private:
  const Context& context_;
  CUevent handle_ = nullptr;
};

/// A loaded fatbin. Make and use it inside a `Scope`.
class Module {
 public:
  /// Throws `device_unavailable`, naming `owner`, if the fatbin has no code that the device can run.
  Module(const Context& context, const void* fatbin, const std::string& owner);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// That kernel, fully loaded, so that its first launch is as quick as any other.
  [[nodiscard]] CUfunction kernel(const char* name) const;
  [[nodiscard]] CUdeviceptr variable(const char* name) const;

 private:
  const Context& context_;
  CUmodule handle_ = nullptr;
};

/// Device or pinned memory, with the call that frees it.
using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// Call these inside a `Scope`. They throw `out_of_memory`, and leave the contents undefined.
Memory allocate_on_device(const Context& context, std::size_t bytes);
Memory allocate_mapped(const Context& context, std::size_t bytes);

}  // namespace troupe::detail::cuda

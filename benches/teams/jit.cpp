#include "jit.hpp"

#include <cstdlib>
#include <sstream>

#include "../process.hpp"

namespace bench {
namespace {

/// Starts the pool in new processes, which share a cache that is empty at first.
class JitStarter {
 public:
  explicit JitStarter(Run& run) : run_(run) {
    std::string name = std::filesystem::temp_directory_path() / "troupe-jit-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make the folder " + name);
    folder_ = name;
  }
  JitStarter(const JitStarter&) = delete;
  JitStarter& operator=(const JitStarter&) = delete;
  ~JitStarter() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  double start_ms(bool expect_cached) {
    const std::uint64_t cents = run_.seed() >> 2;
    const Process child({std::filesystem::read_symlink("/proc/self/exe").replace_filename("bench_jit_child"),
                         std::to_string(run_.device.index), folder_ / "cache", std::to_string(cents)});
    double ms = 0;
    bool cached = false;
    std::uint64_t balance = 0;
    std::istringstream(child.next_line(300)) >> ms >> cached >> balance;
    if (!child.succeeds()) throw std::runtime_error("bench_jit_child failed");
    require(balance == 2 * cents, "the balance of an account from source");
    require(cached == expect_cached, "whether the code came from the cache");
    return ms;
  }

 private:
  Run& run_;
  std::filesystem::path folder_;
};

}  // namespace

void measure_jit(Run& run) {
  if (!run.on_gpu()) {
    Report::omit("jit.cold_vs_cached", "a pool from source needs a GPU");
    return;
  }
  JitStarter starter(run);
  const double cold = starter.start_ms(false);
  const double cached = median_of(3, [&] { return starter.start_ms(true); });
  run.report.add({"jit.cached_ms", cached, "jit.cold_ms", cold});
  run.report.add({"jit.cold_vs_cached", cold / cached});
}

}  // namespace bench

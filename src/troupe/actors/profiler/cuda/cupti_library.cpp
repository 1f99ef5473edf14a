#include <troupe/actors/profiler/cuda/cupti_library.hpp>

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <filesystem>

#include <troupe/core/error.hpp>
#include <troupe/core/shared_library.hpp>

namespace troupe::detail::cupti {
namespace {

SharedLibrary open_library() {
  const auto open = [](const std::string& folder) {
    return SharedLibrary(folder + "libcupti.so.13", Error::device_unavailable, "the CUPTI library",
                         "install CUPTI, or add its folder to LD_LIBRARY_PATH");
  };
  // NVIDIA's installers do not always put CUPTI's folder on the search path.
  for (const char* folder : {"", "/usr/local/cuda/lib64/", "/usr/local/cuda/extras/CUPTI/lib64/"}) {
    if (failure_of([&] { open(folder); }).empty()) return open(folder);
  }
  return open("");
}

Library load_library() {
  const SharedLibrary file = open_library();
  Library api;
#define TROUPE_CUPTI_RESOLVE(name) file.find(#name, api.name);
  TROUPE_CUPTI_FUNCTIONS(TROUPE_CUPTI_RESOLVE)
#undef TROUPE_CUPTI_RESOLVE
  return api;
}

const char* advice_for(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return ": this user may not read the counters; see https://developer.nvidia.com/ERR_NVGPUCTRPERM";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES: return ": the hypervisor does not allow profiling";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return ": another profiler or a debugger is attached to the process";
    case CUPTI_ERROR_HARDWARE_BUSY: return ": another program is using the counters";
    default: return "";
  }
}

}  // namespace

const Library& library() {
  static const Library api = load_library();
  return api;
}

void load_counter_libraries() {
  Dl_info place{};
  if (dladdr(reinterpret_cast<void*>(library().cuptiFinalize), &place) == 0) return;
  // CUPTI opens them by name alone, which fails if its folder is not on the search path.
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"})
    dlopen(std::filesystem::path(place.dli_fname).replace_filename(name).c_str(), RTLD_LAZY | RTLD_LOCAL);
}

void require(CUptiResult result, const char* call) {
  if (result == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  if (library().cuptiGetResultString(result, &name) != CUPTI_SUCCESS) name = "an unknown error";
  fail(Error::device_unavailable,
       fmt::format("{} failed with {} ({}){}", call, name, static_cast<int>(result), advice_for(result)));
}

}  // namespace troupe::detail::cupti

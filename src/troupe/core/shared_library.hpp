// A library that is loaded at run time, so that programs start where it is missing.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include <troupe/core/error.hpp>

namespace troupe::detail {

/// It stays loaded as long as the process.
class SharedLibrary {
 public:
  /// `title` names it in errors, which all have that code. `remedy` is for a file that cannot be loaded.
  SharedLibrary(const std::string& file, Error error, std::string title, const std::string& remedy)
      : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)), error_(error), title_(std::move(title)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the text is kept for each thread.
    if (handle_ == nullptr) fail(error, remedy + " (" + dlerror() + ")");
  }

  template <class Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, name));
    if (function == nullptr) fail(error_, title_ + " lacks " + name + ", so it is too old or too new");
  }

 private:
  void* handle_;
  Error error_;
  std::string title_;
};

}  // namespace troupe::detail

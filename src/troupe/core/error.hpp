// Errors as the host sees them.
#pragma once

#include <boost/system/error_code.hpp>
#include <boost/system/system_error.hpp>
#include <string>

#include <troupe/kernels/result.hpp>

namespace troupe {

/// What `try_` calls return and completion handlers receive. It compares equal to the `Error` that it was made from.
using ErrorCode = boost::system::error_code;
/// What the other calls throw. `code()` is the `ErrorCode`; `what()` adds the particulars.
using Exception = boost::system::system_error;

/// The category of every error that troupe reports.
const boost::system::error_category& error_category() noexcept;

/// `Error::none` gives the empty code, so success compares equal to either.
inline ErrorCode make_error_code(Error error) noexcept {
  return error == Error::none ? ErrorCode{} : ErrorCode{static_cast<int>(error), error_category()};
}

namespace detail {

[[noreturn]] void fail(Error error, const std::string& particulars);
/// What `fail` was given, for a text that goes on to say more.
std::string particulars_of(const Exception& error);

inline Error error_in(const Exception& thrown) { return static_cast<Error>(thrown.code().value()); }

/// Runs `work`, and returns the error of the `Exception` that it throws, or `Error::none`.
template <class Work>
Error error_of(Work work) try {
  work();
  return Error::none;
} catch (const Exception& error) {
  return error_in(error);
}

/// The same for its particulars, or nothing.
template <class Work>
std::string failure_of(Work work) try {
  work();
  return {};
} catch (const Exception& error) {
  return particulars_of(error);
}

inline void check(Error error, const char* call) {
  if (error != Error::none) fail(error, call);
}

template <class T>
T checked(const Result<T>& result, const char* call) {
  check(result.error(), call);
  return *result;
}

}  // namespace detail
}  // namespace troupe

template <>
struct boost::system::is_error_code_enum<troupe::Error> : std::true_type {};

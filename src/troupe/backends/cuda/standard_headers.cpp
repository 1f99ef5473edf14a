#include <troupe/backends/cuda/standard_headers.hpp>

#include <array>

namespace troupe::detail::cuda {
namespace {

struct StandIn {
  std::string_view name;
  std::string_view addition{};  ///< What libcu++ lacks.
  std::string_view base = name;
};

// libcu++'s offsetof is no constant expression, and NVRTC has no __builtin_offsetof.
constexpr std::string_view kStddefAddition = R"(
#undef offsetof
#define offsetof(type, member) ((::size_t)__INTADDR__(&((type*)0)->member))
)";

constexpr std::string_view kMathAddition = R"(
namespace std {
using ::erf, ::erfc, ::fdim, ::fma, ::fmod, ::modf, ::nan, ::remainder, ::remquo;
using ::erff, ::erfcf, ::fdimf, ::fmaf, ::fmodf, ::modff, ::nanf, ::remainderf, ::remquof;
}
#ifndef HUGE_VAL
#define HUGE_VAL (::cuda::std::numeric_limits<double>::infinity())
#define HUGE_VALF (::cuda::std::numeric_limits<float>::infinity())
#endif
#ifndef M_PI
#define M_E 2.71828182845904523536
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_LOG2E 1.44269504088896340736
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#endif
)";

// <complex> is left out: libcu++ aligns it more strictly than the host does.
constexpr std::array kStandIns{
    StandIn{"algorithm", "", "__algorithm_"},
    StandIn{"array"},
    StandIn{"bit"},
    StandIn{"bitset"},
    StandIn{"cassert"},
    StandIn{"cfloat"},
    StandIn{"chrono"},
    StandIn{"climits"},
    StandIn{"cmath", kMathAddition},
    StandIn{"concepts"},
    StandIn{"cstddef", kStddefAddition},
    StandIn{"cstdint"},
    StandIn{"cstdio", "namespace std { using ::printf; }\n", "cstddef"},
    StandIn{"cstdlib"},
    StandIn{"cstring"},
    StandIn{"functional"},
    StandIn{"initializer_list"},
    StandIn{"iterator"},
    StandIn{"limits"},
    StandIn{"numbers"},
    StandIn{"numeric"},
    StandIn{"optional"},
    StandIn{"ratio"},
    StandIn{"span"},
    StandIn{"tuple"},
    StandIn{"type_traits"},
    StandIn{"utility"},
    StandIn{"variant"},
};

std::vector<SourceFile> write_standard_headers() {
  std::vector<SourceFile> headers;
  headers.reserve(kStandIns.size());
  for (const StandIn& header : kStandIns) {
    headers.push_back({std::string(header.name), "#pragma once\n#include <cuda/std/" + std::string(header.base) +
                                                     ">\nnamespace cuda::std {}\n"
                                                     "namespace std { using namespace ::cuda::std; }\n" +
                                                     std::string(header.addition)});
  }
  for (const std::string name :
       {"assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"}) {
    headers.push_back({name + ".h", "#include <c" + name + ">\n"});
  }
  return headers;
}

}  // namespace

const std::vector<SourceFile>& standard_headers() {
  static const std::vector<SourceFile> headers = write_standard_headers();
  return headers;
}

}  // namespace troupe::detail::cuda

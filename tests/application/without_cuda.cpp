// A build without CUDA finds no GPU, so nothing calls these. They spare the callers an #ifdef.
#include <stdexcept>

#include "application.hpp"

namespace application {
namespace {

[[noreturn]] void refuse() { throw std::runtime_error("this program was built without CUDA"); }

}  // namespace

void use_device(int /*device*/) { refuse(); }
std::vector<Call> waiting_calls() { refuse(); }
std::vector<Call> stream_calls() { refuse(); }
void occupy_every_sm(int /*milliseconds*/) { refuse(); }
std::string why_no_cublas() { refuse(); }
Call first_product(std::uint64_t /*seed*/) { refuse(); }
Timed products(int /*size*/, int /*repeats*/, std::uint64_t /*seed*/) { refuse(); }

}  // namespace application

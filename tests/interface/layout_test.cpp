// The numbers, sizes and offsets that checkpoints and the bridge's frames hold. The compiler checks them.
#include <cstddef>
#include <string_view>
#include <troupe/actor.hpp>

namespace user::layout {

using namespace troupe;

template <class Enum>
constexpr bool is(Enum value, int number) {
  return sizeof(Enum) == 1 && static_cast<int>(value) == number;
}
constexpr bool is(DType dtype, int number, std::string_view name, std::uint32_t bits) {
  return is(dtype, number) && name_of(dtype) == name && bits_of(dtype) == bits;
}

static_assert(is(Error::none, 0));
static_assert(is(Error::no_such_actor, 1));
static_assert(is(Error::out_of_memory, 2));
static_assert(is(Error::full, 3));
static_assert(is(Error::timed_out, 4));
static_assert(is(Error::cancelled, 5));
static_assert(is(Error::refused, 6));
static_assert(is(Error::stale_view, 7));
static_assert(is(Error::out_of_range, 8));
static_assert(is(Error::not_owner, 9));
static_assert(is(Error::not_in_pool, 10));
static_assert(is(Error::late_reply, 11));
static_assert(is(Error::would_deadlock, 12));
static_assert(is(Error::invalid_argument, 13));
static_assert(is(Error::limit_reached, 14));
static_assert(is(Error::share_too_large, 15));
static_assert(is(Error::device_unavailable, 16));
static_assert(is(Error::device_lost, 17));
static_assert(is(Error::shut_down, 18));
static_assert(is(Error::handler_threw, 19));
static_assert(is(Error::killed, 20));
static_assert(is(Error::restart_limit, 21));
static_assert(is(Error::no_supervisor, 22));
static_assert(is(Error::no_such_topic, 23));
static_assert(is(Error::no_such_name, 24));
static_assert(is(Error::too_late, 25));
static_assert(is(Error::bad_checkpoint, 26));
static_assert(is(Error::file_error, 27));
static_assert(is(Error::no_compiler, 28));
static_assert(is(Error::compile_error, 29));
static_assert(is(Error::interface_mismatch, 30));
static_assert(is(Error::table_full, 31));
static_assert(is(Error::file_closed, 32));
static_assert(is(Error::read_only, 33));
static_assert(is(Error::disk_full, 34));
static_assert(is(Error::wrong_shape, 35));
static_assert(is(Error::wrong_dtype, 36));
static_assert(is(Error::bad_model, 37));
static_assert(is(kApplicationError<0>, 128) && is(kApplicationError<127>, 255));

static_assert(is(DType::boolean, 0, "BOOL", 8));
static_assert(is(DType::u8, 1, "U8", 8));
static_assert(is(DType::i8, 2, "I8", 8));
static_assert(is(DType::u16, 3, "U16", 16));
static_assert(is(DType::i16, 4, "I16", 16));
static_assert(is(DType::u32, 5, "U32", 32));
static_assert(is(DType::i32, 6, "I32", 32));
static_assert(is(DType::u64, 7, "U64", 64));
static_assert(is(DType::i64, 8, "I64", 64));
static_assert(is(DType::f16, 9, "F16", 16));
static_assert(is(DType::bf16, 10, "BF16", 16));
static_assert(is(DType::f32, 11, "F32", 32));
static_assert(is(DType::f64, 12, "F64", 64));
static_assert(is(DType::c64, 13, "C64", 64));
static_assert(is(DType::f8_e4m3, 14, "F8_E4M3", 8));
static_assert(is(DType::f8_e5m2, 15, "F8_E5M2", 8));
static_assert(is(DType::f8_e4m3fnuz, 16, "F8_E4M3FNUZ", 8));
static_assert(is(DType::f8_e5m2fnuz, 17, "F8_E5M2FNUZ", 8));
static_assert(is(DType::f8_e8m0, 18, "F8_E8M0", 8));
static_assert(is(DType::f6_e2m3, 19, "F6_E2M3", 6));
static_assert(is(DType::f6_e3m2, 20, "F6_E3M2", 6));
static_assert(is(DType::f4, 21, "F4", 4));

static_assert(is(Strategy::one_for_one, 0) && is(Strategy::one_for_all, 1) && is(Strategy::rest_for_one, 2));
static_assert(is(Strategy::resume, 3) && is(Strategy::stop, 4));

static_assert(partition_of(0, 6) == 0);
static_assert(partition_of(1, 4096) == 3324);
static_assert(partition_of(7, 6) == 1);
static_assert(partition_of(123456789, 400) == 80);
static_assert(partition_of(~0ULL, 1000) == 811);
static_assert(HybridTime{.bits = (5 << 16) + 1}.since_epoch() == std::chrono::milliseconds(5));
static_assert(HybridTime{1} < HybridTime{2} && HybridTime{} == HybridTime{0});
static_assert(std::is_same_v<Duration, std::chrono::nanoseconds>);

template <class T>
constexpr bool takes(std::size_t bytes, std::size_t alignment = 8) {
  return std::is_trivially_copyable_v<T> && sizeof(T) == bytes && alignof(T) == alignment;
}
struct Incomplete;

static_assert(takes<Ref<Incomplete>>(8) && takes<AnyRef>(8) && takes<Request<int>>(8));
static_assert(takes<Recipient<Flush>>(16) && takes<Range<Incomplete>>(16));
static_assert(takes<Keyed<Incomplete>>(16) && takes<KeyedRef<Incomplete>>(16));
static_assert(takes<Timer>(8) && takes<Monitor>(8) && takes<Topic<int>>(8) && takes<Supervisor>(8) && takes<Under>(8));
static_assert(takes<Key>(8) && takes<Idle>(1, 1) && takes<Flush>(1, 1) && takes<HybridTime>(8));
static_assert(takes<View<int>>(24) && takes<Queue<int>>(32));
static_assert(takes<Shape>(72) && takes<Tensor>(176));
static_assert(takes<File>(24) && takes<FlushFile>(24));
static_assert(takes<troupe::Program>(16) && takes<Inspect>(8));
static_assert(takes<Run>(224) && Run::kMaxBytes == 192);
static_assert(takes<Output>(232, 4) && Output::kMaxBytes == 224);

static_assert(takes<Down>(16) && offsetof(Down, tag) == 0 && offsetof(Down, reason) == 8);
static_assert(takes<Reply<void>>(16) && offsetof(Reply<void>, tag) == 0 && offsetof(Reply<void>, error) == 8);
static_assert(takes<Reply<int>>(32, 16) && offsetof(Reply<int>, tag) == 0 && offsetof(Reply<int>, error) == 8 &&
              offsetof(Reply<int>, value) == 16);
static_assert(takes<DeadLetters>(24) && offsetof(DeadLetters, count) == 0 && offsetof(DeadLetters, target) == 8 &&
              offsetof(DeadLetters, reason) == 16);
static_assert(takes<Supervision>(32) && offsetof(Supervision, strategy) == 0 &&
              offsetof(Supervision, max_restarts) == 4 && offsetof(Supervision, window) == 8 &&
              offsetof(Supervision, backoff) == 16 && offsetof(Supervision, max_backoff) == 24);
static_assert(takes<ReadFile>(56) && offsetof(ReadFile, file) == 0 && offsetof(ReadFile, offset) == 24 &&
              offsetof(ReadFile, into) == 32);
static_assert(takes<WriteFile>(56) && offsetof(WriteFile, file) == 0 && offsetof(WriteFile, offset) == 24 &&
              offsetof(WriteFile, from) == 32);
static_assert(takes<Transfer>(16) && offsetof(Transfer, bytes) == 0 && offsetof(Transfer, cached) == 8);
static_assert(takes<Vitals>(80) && offsetof(Vitals, handled) == 0 && offsetof(Vitals, failures) == 8 &&
              offsetof(Vitals, restarts) == 16 && offsetof(Vitals, dead_letters) == 24 &&
              offsetof(Vitals, mean_handler_time) == 32 && offsetof(Vitals, mean_wait) == 40 &&
              offsetof(Vitals, backlog_bytes) == 48 && offsetof(Vitals, queue) == 56);
static_assert(takes<QueueFigures>(24) && offsetof(QueueFigures, overflows) == 0 &&
              offsetof(QueueFigures, backlog_bytes) == 8 && offsetof(QueueFigures, peak_backlog_bytes) == 16);

}  // namespace user::layout

// An import. Its handler turns mail into frames, and the bridge's thread sends them between handlers,
// or once they hold a few asks.
//
// If it is durable, each partition has one frame under way, which is sent until the log acknowledges it. That keeps the
// order, and what comes meanwhile gathers in the next frame.
#pragma once

#include <troupe/actors/bridge/open_asks.hpp>
#include <troupe/actors/bridge/outbox.hpp>
#include <troupe/actors/bridge/stand_in.hpp>
#include <troupe/actors/bridge/valve.hpp>

namespace troupe::detail::bridge {

class Outlet final : public ActingPost {
 public:
  Outlet(Station& station, const Contract& contract);

  void open() override;
  void close() override;
  void handle(const Part* message) override;
  void save(std::string& to) override;
  void load(Reader& from) override { outbox_.load(from); }

  [[nodiscard]] Address address() const { return address_; }

 private:
  /// What comes to a subject of the inbox.
  enum class Heard : u8 { answers = 1, acknowledgement };
  struct Flight {
    u64 serial;
    Clock::time_point resend_at;
    bool unanswered;
  };
  struct Flusher {
    u64 serial;
    Token token;
    Clock::time_point deadline;
  };

  void take(const Form& form, const Part* message, Token token);
  void turn_away(Token token, Error error);
  void send_soon(u32 partition);

  // These are in outlet_sending.cpp.
  void send_due();
  void send_plain(u32 partition);
  void send_to_log(u32 partition);
  void note_progress();
  void tend_soon();
  void tend();
  [[nodiscard]] std::string inbox_for(Heard heard, u32 partition, u64 first, u64 count) const;
  void hear(const Packet& packet);
  void hear_answers(u32 partition, u64 first, u64 count, const Packet& packet);
  void hear_acknowledgement(u32 partition, u64 serial, const Packet& packet);
  void lose(u32 partition, u64 first, u64 count, Error error);
  void report(u32 partition, const std::string& problem);

  Station& station_;
  Contract contract_;
  /// New in each process, since a restored one may number other messages than the first did.
  u64 sender_ = random_name();
  std::string inbox_;
  Address address_;
  Valve valve_;
  Outbox outbox_;
  OpenAsks asks_;
  std::set<u32> due_;
  u32 unsent_asks_ = 0;
  std::map<u32, Flight> flights_;
  std::deque<Flusher> flushers_;
  bool tending_ = false;
};

}  // namespace troupe::detail::bridge

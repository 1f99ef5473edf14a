// A lane: `Inlet::put` writes it, and `Porter::serve` reads it.
//
// Two senders go round a lane of three slots often enough for the stamps to wrap. Every store to the lane stays in
// flight for any time, so parts appear in any order, even those of different messages.
#include "forbid.pml"

#define SENDERS 2
#define MESSAGES 3    // From each sender.
#define LANE_SLOTS 3  // kLaneSlots
#define IDLE_SLOTS 1  // kIdleSlots
#define HAUL_SLOTS 3  // kHaulSlots
#define STAMP_BIT 2   // kStampBit
#define LANE_PARTS (2 * LANE_SLOTS)

#define slots_of(sender, number) (1 + ((sender) + (number)) % 2)

// Lane::stamp
#if defined(NO_LAP_IN_STAMP)
#define stamp_of(part) STAMP_BIT
#elif defined(NO_STAMP_BIT)
#define stamp_of(part) ((part) / LANE_PARTS % STAMP_BIT)
#else
#define stamp_of(part) ((part) / LANE_PARTS % STAMP_BIT + STAMP_BIT)
#endif

// A part is one word, as it is stored and loaded at once. Its content says which part of which message it is, and
// only the first has a header, with the number of slots.
#define make_part(stamp, slots, sender, number, index) \
  ((stamp) | (slots) << 2 | (index) << 4 | (number) << 6 | ((sender) + 1) << 8)
#define stamp_in(part) ((part) & 3)
#define slots_in(part) ((part) >> 2 & 3)
#define index_in(part) ((part) >> 4 & 3)
#define number_in(part) ((part) >> 6 & 3)
#define sender_in(part) (((part) >> 8) - 1)
#define message_in(part) ((part) >> 6)

short lane[LANE_PARTS];
byte consumed;

short in_flight[LANE_PARTS];
byte consumed_in_flight;

byte tail;
byte room = LANE_SLOTS;

byte position;     // The porter's.
bool news = true;  // False if another look would find the same. The porter then blocks, so that a stall shows.
byte expected[SENDERS];

bool overwritten, torn, repeated, out_of_order, lost;

active [SENDERS] proctype Sender() {
  byte number, at, seen, i;
#define slots slots_of(_pid, number)
  do
  :: atomic { number < MESSAGES -> at = tail }
check_room:
#ifndef NO_ROOM_CHECK
     if
     :: at + slots <= room
     :: else ->
        seen = consumed + LANE_SLOTS;
        atomic {
          room = seen;
          if
          :: at + slots <= seen -> seen = 0
          :: else ->  // The lane is full, and the caller tries again.
             seen = 0;
             at = 0;
             tail + slots <= consumed + LANE_SLOTS;
             at = tail;
             goto check_room
          fi
        }
     fi;
#endif
     atomic {
#ifndef NO_ATOMIC_CLAIM
       if  // BiasedTail::claim
       :: tail != at -> at = tail; goto check_room
       :: else
       fi;
#endif
       d_step {
         tail = at + slots;
         forbid(overwritten, tail > position + LANE_SLOTS);
         for (i : 0 .. 2 * slots - 1) {  // Inlet::stamp
           in_flight[(2 * at + i) % LANE_PARTS] =
               make_part(stamp_of(2 * at + i), (i == 0 -> slots : 0), _pid, number, i)
         }
         number++;
         at = 0;
         i = 0
       }
     }
  :: else -> break
  od
#undef slots
}

#define land(part) d_step { in_flight[part] != 0 -> lane[part] = in_flight[part]; in_flight[part] = 0; news = true }

active proctype Link() {
  do
  :: land(0)
  :: land(1)
  :: land(2)
  :: land(3)
  :: land(4)
  :: land(5)
  :: d_step { consumed != consumed_in_flight -> consumed = consumed_in_flight }
  od
}

#define source(i) lane[(2 * position + (i)) % LANE_PARTS]
#ifdef NO_SECOND_STAMP
#define stamped(i) ((i) % 2 == 1 || stamp_in(source(i)) == stamp_of(2 * position + (i)))
#else
#define stamped(i) (stamp_in(source(i)) == stamp_of(2 * position + (i)))
#endif

// Porter::list_messages
#ifdef NO_WAIT_FOR_LAST_SLOT
#define whole_message (ready > 0)
#else
#define whole_message (ready > 0 && slots_in(source(0)) <= ready)
#endif

inline take_message() {
  first = source(0);
  forbid(torn, slots_in(first) == 0);
  for (i : 1 .. 2 * slots_in(first) - 1) {
    forbid(torn, message_in(source(i)) != message_in(first) || index_in(source(i)) != i)
  }
  forbid(repeated, number_in(first) < expected[sender_in(first)]);
  forbid(out_of_order, number_in(first) > expected[sender_in(first)]);
  expected[sender_in(first)]++;
  position = position + slots_in(first);
  ready = ready - slots_in(first);
  news = true
}

// A look at the lane is one step. That hides nothing: a stamped part stays as it is unless `overwritten` is reported,
// and a load that comes early finds the same as if its part had landed late.
active proctype Porter() {
  short first;
  byte span = IDLE_SLOTS, ready, i;
  do
  :: atomic {
       d_step {
         news;
         do  // crew::gather
         :: i < 2 * span && stamped(i) -> i++
         :: else -> break
         od;
         ready = i / 2;
         i = (ready <= IDLE_SLOTS / 2 -> IDLE_SLOTS : (2 * ready < HAUL_SLOTS -> 2 * ready : HAUL_SLOTS));
         news = i != span;
         span = i
       }
       do  // `take` may stop after any message.
       :: d_step { whole_message -> take_message() }
          if
          :: break
          :: skip
          fi
       :: else -> break
       od;
#ifndef NO_CONSUMED
       consumed_in_flight = position;
#endif
       first = 0;
       ready = 0;
       i = 0
     }
  od
}

// Runs when nothing else can.
active proctype Judge() {
  atomic { timeout -> forbid(lost, expected[0] != MESSAGES || expected[1] != MESSAGES) }
}

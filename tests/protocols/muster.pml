// One lease of a pool with teams: `has_turn`, `call_team`, `usher` and `attend`.
//
// Each home has one message, for the grid or, in the first block, for that block. It may find its lease over at any
// moment. Every block has a home and an usher, and the first block has a second home.
#include "forbid.pml"

#define BLOCK 0
#define GRID 1
#define crews(b) (b == 0 -> 3 : 2)

typedef Muster {
  byte calls;
  byte turns[2];
  byte summons[2];  // The number of its home, plus one.
  byte caller[2];
  byte tickets;
  byte at_work;
  byte arrived;
  bit phase
}
Muster muster[2];

byte grid_tickets, grid_stamp, grid_summons, grid_finished, grid_arrivals;
byte summoned[3];  // By turn of the grid.
byte expected, handled, gone;

bool stuck, clashed, lost;

#define own muster[b]

inline sync_block() {
  atomic {
    seen_phase = own.phase;
    own.arrived++;
    if
    :: own.arrived == crews(b) -> own.arrived = 0; own.phase = 1 - own.phase
    :: else
    fi
  };
  atomic { own.phase != seen_phase -> seen_phase = 0 }
}

// The usher stands for the one thread of the block that goes to the grid's barrier, and for the one that ends a turn.
inline answer_call(line) {
  if
  :: (calls & (1 << line)) != 0 ->
    sync_block();
    if
    :: is_usher ->
      atomic {
        forbid(clashed, line == GRID && own.summons[GRID] != summoned[own.turns[GRID]]);
        grid_arrivals = grid_arrivals + line
      };
#ifndef NO_CLOSING_BARRIER
      line == BLOCK || grid_arrivals >= 2 * (own.turns[GRID] + 1);
#endif
      atomic {
        handled++;
        own.calls = own.calls & ~(1 << line);
        own.caller[line] = 0;
        own.summons[line] = 0;
        own.turns[line]++
      }
    :: else
    fi;
    sync_block()
  :: else
  fi
}

inline attend() {
  calls = 0;
  sync_block();
  calls = own.calls;
  answer_call(GRID);
  answer_call(BLOCK);
  calls = (calls != 0)
}

inline attend_until_dismissed() {
  do
  :: attend();
    if
    :: calls == 0 -> break
    :: else
    fi
  od;
  gone++
}

proctype home(bit b; byte name) {
  bit wanted, seen_phase;
  bool is_usher;
  byte calls, ticket;
  do
  :: own.calls != 0 -> attend()
  :: atomic { b == 0 -> wanted = BLOCK; ticket = own.tickets; own.tickets++ }; break
  :: atomic { wanted = GRID; ticket = grid_tickets; grid_tickets++ }; break
  od;
  do
  :: own.calls != 0 -> attend()
  :: ticket != 0 -> break  // The lease is over.
#ifdef NO_WAIT_FOR_TICKET
  :: true ->
#else
  :: ticket == own.turns[wanted] ->
#endif
    atomic {
      forbid(clashed, own.caller[wanted] != 0);
      own.caller[wanted] = name;
      expected = expected + 1 + wanted;
      if
      :: wanted == GRID -> grid_summons = name; summoned[own.turns[GRID]] = name; grid_stamp = own.turns[GRID] + 1
      :: else -> own.summons[BLOCK] = name; own.calls = own.calls | 1
      fi
    };
#ifndef NO_WAIT_FOR_OWN_TURN
    do
    :: own.caller[wanted] == name -> attend()
    :: else -> break
    od;
#endif
    break
  od;
  atomic { own.at_work--; wanted = 0; ticket = 0 };
  attend_until_dismissed()
}

proctype usher(bit b) {
  bit seen_phase;
  bool is_usher = true, counted;
  byte calls;
  do
  :: own.calls != 0 -> attend()
  :: atomic { grid_stamp == own.turns[GRID] + 1 -> own.summons[GRID] = grid_summons; own.calls = own.calls | 2 };
    attend()
  :: atomic { !counted && own.at_work == 0 -> counted = true; grid_finished++ }
#ifdef NO_WAIT_FOR_OTHER_BLOCKS
  :: counted -> break
#else
  :: counted && grid_finished == 2 -> break
#endif
  od;
  attend_until_dismissed()
}

init {
  atomic {
    muster[0].at_work = 2;
    muster[1].at_work = 1;
    run home(0, 1);
    run home(0, 2);
    run home(1, 3);
    run usher(0);
    run usher(1)
  };
  timeout;
  forbid(stuck, gone != 5);
  forbid(lost, handled != expected)
}

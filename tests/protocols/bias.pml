// A lane's tail that is biased to one thread: `BiasedTail`, and the fence in `LivePool::renew_or_park`.
//
// Each sender has a store buffer, which empties in order. Any sender may be favoured after any atomic claim. The keeper
// parks the pool once, at any moment.
#include "forbid.pml"

#ifndef SENDERS
#define SENDERS 2  // Or 3.
#endif
#ifndef CLAIMS
#define CLAIMS 3  // By the first sender.
#endif
#ifndef OTHER_CLAIMS
#define OTHER_CLAIMS 3  // By each of the others.
#endif

#define SEAT_BITS 2
#define ONE_SLOT (1 << SEAT_BITS)
#define seat_in(word) ((word) % ONE_SLOT)
#define position_in(word) ((word) / ONE_SLOT)
#define own_seat (_pid + 1)

byte word;
byte revokers;
bool claiming[SENDERS];  // By seat, less one.
bool awake = true;

#define WORD 0
#define CLAIMING 1
chan buffer[SENDERS] = [3] of { bit, byte };  // Where to, and what.
byte buffered_word[SENDERS];                  // The newest in the buffer, which its own thread reads; or 0.

byte claims;
byte entrusted;  // The end of the last claim whose sender found the pool awake, and so did not wake it.

bool claimed_twice, stranded;

#define load_word (buffered_word[_pid] != 0 -> buffered_word[_pid] : word)
#define fenced empty(buffer[_pid])  // A locked instruction waits for this.

// Every thread passes a point at which its buffer is empty.
inline fence_all_threads() {
  empty(buffer[0]);
#if SENDERS > 2
  empty(buffer[2]);
#endif
  empty(buffer[1])
}

inline note_claim() {
  forbid(claimed_twice, position_in(seen) != claims);
  claims++;
  end = claims
}

inline compare_and_claim() {
  atomic {
    fenced;
    if
    :: word == seen -> word = seen + ONE_SLOT; note_claim()
    :: else
    fi;
    seen = 0
  }
}

inline favour_this_thread() {
  seen = word;
  atomic {
    word = (word == seen && seat_in(seen) == 0 -> seen + own_seat : word);
    seen = 0
  }
}

inline claim_plainly() {
#ifndef NO_CLAIMING_SIGN
  buffer[_pid] ! CLAIMING, true;
#endif
  if
#ifdef NO_LOOK_AT_REVOKERS
  :: true ->
#else
  :: revokers != 0
  :: revokers == 0 ->
#endif
     if
#ifdef NO_SECOND_LOOK_AT_WORD
     :: true ->
#else
     :: load_word != seen
     :: load_word == seen ->
#endif
        atomic { buffer[_pid] ! WORD, seen + ONE_SLOT; buffered_word[_pid] = seen + ONE_SLOT; note_claim() }
     fi
  fi;
  atomic { buffer[_pid] ! CLAIMING, false; seen = 0 }
}

inline try_claim() {
  seen = load_word;
  if
  :: seat_in(seen) == 0 ->
     compare_and_claim();
     if
     :: end != 0 -> favour_this_thread()
     :: true
     fi
  :: seat_in(seen) == own_seat -> claim_plainly()
  :: else -> seen = 0
  fi
}

// It may give up after any look, and the caller then tries again.
inline revoke() {
  atomic { fenced; revokers++; seen = 0 }
#ifndef NO_FENCE_IN_REVOKE
  fence_all_threads();
#endif
  do
  :: seen = word;
     if
     :: seat_in(seen) != 0 && !claiming[seat_in(seen) - 1] ->
        atomic { word = (word == seen -> seen - seat_in(seen) : word); seen = 0 }
     :: else -> seen = 0
     fi
  :: revokers--; break
  od
}

inline claim() {
  do
  :: end != 0 -> break
  :: else ->
     seen = load_word;
     if
     :: seat_in(seen) == 0 || seat_in(seen) == own_seat -> compare_and_claim()
     :: else -> revoke()
     fi
  od
}

active [SENDERS] proctype Sender() {
  byte seen, end, left = (_pid == 0 -> CLAIMS : OTHER_CLAIMS);
  do
  :: left > 0 ->
     try_claim();  // Inlet::put_quickly
     claim();      // Inlet::put
     atomic {      // Inlet::keep_awake
       entrusted = (awake && end > entrusted -> end : entrusted);
       end = 0;
       left--
     }
  :: else -> break
  od
}

active [SENDERS] proctype StoreBuffer() {
  bit to;
  byte value;
#define thread (_pid - SENDERS)
  do
  :: d_step {
       buffer[thread] ? to, value;
       if
       :: to == CLAIMING -> claiming[thread] = value
       :: else ->
          word = value;
          buffered_word[thread] = (buffered_word[thread] == value -> 0 : buffered_word[thread])
       fi;
       to = 0;
       value = 0
     }
  od
}

// The pool stays parked if it has consumed all that the keeper sees, so the keeper must see every entrusted claim.
active proctype Keeper() {
  awake = false;
#ifndef NO_FENCE_IN_PARKING
  if
  :: seat_in(word) != 0 -> fence_all_threads()
  :: else
  fi;
#endif
  atomic { forbid(stranded, position_in(word) < entrusted); entrusted = 0 }
}

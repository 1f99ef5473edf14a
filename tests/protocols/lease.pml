// Leases, parking and waking: `LivePool`, the `Keeper`, `Inlet::keep_awake`, and the end of `serve`.
//
// There are two pools and four ways to send; `init` lists those that run together. Time is left out: a lease may end at
// any moment, even before it has done anything, and an idle pool may park after any lease.
#include "forbid.pml"

#define POOLS 2
#define PORT_POOL 0

// What waits for a pool. A message counts from its claim, since that is what the host and a leaving home look at.
byte lane[POOLS], port_lane, inbox[POOLS];
bool relay[POOLS];  // The handler of a message in the lane will post to the other pool.
bool port_claim_in_buffer;

// Link and Commons
bool ended[POOLS] = true;  // LivePool::lease_has_ended: the report has the number of the last launch.
bool reported_busy[POOLS];
bool bell[POOLS];

// LivePool
bool awake[POOLS], locked[POOLS], stirred[POOLS];
bool port_open, port_polled;  // `open_ports_` and `lease_.ports`

bool running[POOLS];
bool lease_polls_port;  // The running lease's copy of `port_polled`.

bool nudged;
byte senders_left = 2;

bool stranded, two_leases;

#define lock(pool) d_step { !locked[pool] -> locked[pool] = true }
#define unlock(pool) locked[pool] = false

#define drained(pool) (lane[pool] == 0 && (pool != PORT_POOL || port_lane == 0))

inline launch(pool) {
  d_step {
    if
    :: pool == PORT_POOL && !port_open && port_lane == 0 -> port_polled = false
    :: else
    fi;
#ifdef AWAKE_BEFORE_NUMBER
    awake[pool] = true
  }
  ended[pool] = false;
#else
    ended[pool] = false
  }
  awake[pool] = true;
#endif
  d_step {
    forbid(two_leases, running[pool]);
    running[pool] = true;
    lease_polls_port = (pool == PORT_POOL -> port_polled : lease_polls_port);
    unlock(pool)  // Every caller holds the mutex up to here.
  }
}

inline wake(pool) {
  if
#ifdef NO_CHECK_UNDER_LOCK
  :: lock(pool);
#else
  :: !locked[pool] && awake[pool]
  :: d_step { !locked[pool] && !awake[pool] -> locked[pool] = true }
#endif
     launch(pool);
#ifndef NO_NUDGE
     nudged = true
#endif
  fi
}

inline stir(pool) {
#ifndef NO_STIRRED_FLAG
  d_step { !locked[pool] -> stirred[pool] = true }
#endif
  wake(pool)
}

// Taking a mutex empties the thread's store buffer.
inline flush_port_claim() {
  port_lane = port_lane + port_claim_in_buffer;
  port_claim_in_buffer = false
}

active [POOLS] proctype Pool() {
  bool busy, mailed;
#define me _pid  // These are the first processes.
#define other (1 - me)
  do
  :: running[me] ->
     do
     :: d_step { lane[me] > relay[me] -> lane[me]--; busy = true }
     :: d_step { me == PORT_POOL && lease_polls_port && port_lane > 0 -> port_lane--; busy = true }
     :: d_step { inbox[me] > 0 -> inbox[me]--; busy = true }
     :: d_step { relay[me] -> relay[me] = false; lane[me]--; busy = true; mailed = true; bell[other] = true }
        inbox[other]++  // `inbox_elsewhere` rings before the post.
#ifdef NO_LEFTOVERS_IN_REPORT
     :: break
#else
     :: busy = busy || inbox[me] > 0; break  // Home::leave
#endif
     od;
#ifndef NO_BELL_ON_LEAVING
     if
     :: d_step { mailed -> bell[other] = true }
     :: else
     fi;
#endif
     atomic {  // The report
       running[me] = false;
       lease_polls_port = lease_polls_port && me != PORT_POOL;
       ended[me] = true;
       reported_busy[me] = busy;
       busy = false;
       mailed = false
     }
  od
}

#define TELL 0
#define TELL_BY_PORT 1
#define TELL_RELAY 2
#define POST_BY_CHORE 3

proctype Sender(byte way; bit pool) {
  if
  :: way == TELL -> goto tell
  :: way == TELL_BY_PORT -> goto tell_by_port
  :: way == TELL_RELAY -> goto tell_relay
  :: way == POST_BY_CHORE -> goto post_by_chore
  fi;
tell:  // Inlet::put
  lane[pool]++;
  goto keep_awake;
tell_relay:
  atomic { lane[pool]++; relay[pool] = true }
keep_awake:
  if
  :: awake[pool]
  :: else -> wake(pool)
  fi;
  goto done;
tell_by_port:  // Inlet::put_quickly, as the sole writer
  atomic { !locked[pool] -> port_open = true; port_polled = true; port_claim_in_buffer = true }
  if
  :: awake[pool]
  :: else -> d_step { flush_port_claim() } wake(pool)
  fi;
  if
  :: d_step { !locked[pool] -> flush_port_claim(); port_open = false }
  :: skip  // The port stays open.
  fi;
  goto done;
post_by_chore:  // A spawn or a bulk call
  inbox[pool]++;
  stir(pool);
done:
  atomic { senders_left-- }
}

init {
  atomic {
    if
    :: run Sender(TELL, 0); run Sender(TELL, 0)
    :: run Sender(TELL, 0); run Sender(POST_BY_CHORE, 0)
    :: run Sender(TELL, 0); run Sender(TELL_BY_PORT, PORT_POOL)
    :: run Sender(TELL_RELAY, 0); senders_left = 1     // The keeper tends the pool that posts first,
    :: run Sender(TELL_RELAY, 1); run Sender(TELL, 0)  // or last.
    fi
  }
}

active proctype StoreBuffer() {
  d_step { port_claim_in_buffer -> flush_port_claim() }
}

inline renew_or_park() {
  if
  :: !ended[pool]
  :: ended[pool] ->
     atomic {
       lock(pool);
       busy = stirred[pool] || reported_busy[pool];
       stirred[pool] = false;
       reported_busy[pool] = false
     }
     if
     :: !busy ->
        awake[pool] = false;
        if
#ifdef NO_LAST_LOOK
        :: true -> unlock(pool); goto tended
#else
        :: d_step { drained(pool) -> unlock(pool) } goto tended
#endif
        :: else
        fi
     :: busy = false  // Busy, or not yet idle for `park_after`.
     fi;
     launch(pool)
  fi;
tended:
  skip
}

inline watch_parked() {
  if
  :: atomic {
       !locked[pool] && !awake[pool] && port_polled;
#ifndef NO_LATER_LOOKS
       deadline = port_open;
#endif
       locked[pool] = port_lane > 0;
       if
       :: locked[pool]
       :: else -> goto watched
       fi
     }
     launch(pool)
  :: !locked[pool] && (awake[pool] || !port_polled)
  fi;
watched:
  skip
}

active proctype Keeper() {
  bit pool;
  bool round_awake, deadline, busy;
  bool settled;  // This round began after the senders' last store, so another by the timer would find nothing new.
round:  // go_round
  atomic { settled = senders_left == 0 && !port_claim_in_buffer; deadline = false; round_awake = awake[0] }
  round_awake = round_awake || awake[1];
tend:
  if
  :: bell[pool] -> bell[pool] = false; stir(pool)
  :: else
  fi;
  if
  :: awake[pool] -> renew_or_park()
  :: else
  fi;
  if
  :: pool == PORT_POOL && !awake[pool] -> watch_parked()
  :: else
  fi;
  atomic {
    round_awake = round_awake || awake[pool];
    pool = 1 - pool;
    if
    :: pool != 0 -> goto tend
    :: pool == 0 && round_awake -> round_awake = false; settled = false; deadline = false; goto round
    :: else
    fi
  }
  atomic {  // sleep_until
    nudged || deadline && !settled;
    nudged = false;
    goto round
  }
}

// Runs when nothing else can: the senders have returned, no lease runs, and the keeper sleeps.
active proctype Judge() {
  atomic { timeout -> forbid(stranded, !drained(0) || !drained(1) || inbox[0] + inbox[1] > 0 || senders_left > 0) }
}

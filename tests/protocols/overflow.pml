// An inbox that grows by pages: `post` and `claim` write it, and a `Home` reads it and gives the pages back.
//
// A page has three slots. The store has two pages, so it runs out, and one of them still holds an actor's data. The
// first sender is a porter, whose claims are prepaid; the others are handlers. A slot is stamped in one step, since
// slot.pml covers its parts.
#include "forbid.pml"

#ifndef SENDERS
#define SENDERS 2
#endif
#ifndef MESSAGES
#define MESSAGES 3  // From each sender; at most 4.
#endif
#define PAGE_SLOTS 3
#define USABLE_SLOTS (PAGE_SLOTS - 1)
#define OWN_PAGE 1  // Page 0 means none, and the store's pages follow.
#define STORE_PAGES 2
#define PAGES (2 + STORE_PAGES)

#define slots_of(sender, number) (1 + ((sender) + (number)) % 2)

// What a slot holds. Anything but zero looks stamped.
#define MESSAGE 1
#define REST 2  // The second slot of a message.
#define JUMP 3
#define DATA_SLOT 64  // Not a slot at all, but what an actor left there.
#define make_slot(kind, value) ((kind) << 4 | (value))
#define kind_in(slot) ((slot) >> 4)
#define value_in(slot) ((slot) & 15)
#define name_of(sender, number) ((sender) << 2 | (number))
#define sender_in(slot) (value_in(slot) >> 2)
#define number_in(slot) ((slot) & 3)

byte arena[PAGES * PAGE_SLOTS] = {0, 0, 0, 0, 0, 0, 0, 0, 0, DATA_SLOT, DATA_SLOT, DATA_SLOT};
#define slot_at(page, offset) arena[(page) * PAGE_SLOTS + (offset)]

byte tail_page = OWN_PAGE, tail_claimed;  // Inbox::tail
byte spare;

byte budget = STORE_PAGES;
bool taken[PAGES], dirty[PAGES] = {false, false, false, true};  // World::page_map

bool zeros_in_flight[PAGES];

byte linking;          // Senders whose claim crossed the end of a page, until they have stored the tail.
byte finished;         // Senders with nothing left to send.
byte unread[SENDERS];  // The messages that were accepted and are not yet handled, as a mask.

bool stale, out_of_order, lost, jammed, leaked, own_page_given;

inline zero(page) {
  slot_at(page, 0) = 0;
  slot_at(page, 1) = 0;
  slot_at(page, 2) = 0
}

// The caller has drawn on the budget, so there is a page.
inline take_page() {
  atomic {
    if
    :: !taken[2] -> page = 2
    :: !taken[3] -> page = 3
    fi;
    d_step {
      taken[page] = true;
#ifndef NO_ZEROING_WHEN_TAKEN
      if
      :: dirty[page] -> zero(page)
      :: else
      fi;
#endif
      dirty[page] = false
    }
  }
}

inline give_mail_page(page) {
  d_step { forbid(own_page_given, page == OWN_PAGE); taken[page] = false; page = 0 }
  budget++
}

#define prepaid (_pid == 0)
#define slots slots_of(_pid, number)

inline fetch_add_tail() {
  seen_page = tail_page;
  seen_claimed = tail_claimed;
  tail_claimed = tail_claimed + slots;
  linking = linking + (seen_claimed <= USABLE_SLOTS && tail_claimed > USABLE_SLOTS)
}

inline exchange_tail(page, claimed) {
  d_step { tail_page = page; tail_claimed = claimed; linking-- }
}

inline link_page() {
  d_step { page = spare; spare = 0 }
  if
  :: page != 0
  :: page == 0 && prepaid -> credit = false; take_page()
  :: d_step { page == 0 && !prepaid && budget > 0 -> budget-- } take_page()
  :: page == 0 && !prepaid && budget == 0 ->
#ifdef NO_TAIL_RESTORE
     linking--;
#else
     exchange_tail(seen_page, seen_claimed);
#endif
     goto next  // No memory.
  fi;
  exchange_tail(page, slots);
  d_step {
    slot_at(seen_page, seen_claimed) = make_slot(JUMP, page);
    seen_page = page;
    seen_claimed = 0;
    page = 0
  }
}

#ifdef NO_VOID_CLAIMS
#define is_void false
#else
#define is_void (seen_claimed > USABLE_SLOTS)
#endif

active [SENDERS] proctype Sender() {
  byte number, seen_page, seen_claimed, page;
  bool credit;
  do
  :: number < MESSAGES ->
     if  // Porter::fund. Without a page in hand, the message stays in its lane.
     :: d_step { prepaid && budget > 0 -> budget--; credit = true }
     :: prepaid && budget == 0 -> goto next
     :: !prepaid
     fi;
     d_step { fetch_add_tail() }
     do  // claim_past_page
     :: seen_claimed + slots <= USABLE_SLOTS -> break
     :: seen_claimed + slots > USABLE_SLOTS && !is_void -> link_page(); break
     :: d_step { is_void -> seen_page = 0; seen_claimed = 0 }
        if
        :: !prepaid -> goto next  // Out of patience, or of memory.
        :: tail_claimed <= USABLE_SLOTS -> d_step { fetch_add_tail() }
        :: d_step { tail_claimed > USABLE_SLOTS && linking == 0 -> forbid(jammed, true) }
        fi
     od;
     atomic {
       unread[_pid] = unread[_pid] | 1 << number;
       slot_at(seen_page, seen_claimed) = make_slot(MESSAGE, name_of(_pid, number))
     }
     if
     :: d_step { slots == 2 -> slot_at(seen_page, seen_claimed + 1) = make_slot(REST, name_of(_pid, number)) }
     :: else
     fi;
next:
     atomic {
       budget = budget + credit;  // Porter::repay
       credit = false;
       seen_page = 0;
       seen_claimed = 0;
       number++;
       finished = finished + (number == MESSAGES)
     }
  :: else -> break
  od
}

#undef slots

// Only a fence makes the home wait for its zeros.
#define land_zeros(page) d_step { zeros_in_flight[page] -> zero(page); zeros_in_flight[page] = false }

active proctype Memory() {
  do
  :: land_zeros(1)
  :: land_zeros(2)
  :: land_zeros(3)
  od
}

inline give_surplus() {
  if
  :: surplus != 0 -> give_mail_page(surplus)
  :: else
  fi
}

// Leaves `page`, and goes on at the start of `next_page`.
inline leave_page() {
#ifndef NO_ZEROING_WHEN_LEFT
  zeros_in_flight[page] = true;
#endif
#ifndef NO_FENCE_AFTER_ZEROING
  !zeros_in_flight[page];
#endif
  d_step {
    if
#ifndef NO_OWN_PAGE_RULE
    :: page == OWN_PAGE -> surplus = spare; spare = page
#endif
    :: else ->
       if
       :: spare == 0 -> spare = page
       :: else -> surplus = page
       fi
    fi;
    page = next_page;
    offset = 0;
    next_page = 0
  }
  give_surplus()
}

#define tail_is_here (tail_page == page && tail_claimed == offset)

inline return_pages() {
  d_step { surplus = spare; spare = 0 }
  if
  :: surplus == OWN_PAGE ->
     surplus = 0;
     if
#ifdef NO_COMPARE_ON_RETURN
     :: tail_is_here -> d_step { tail_page = OWN_PAGE; tail_claimed = 0; next_page = OWN_PAGE }
#else
     :: d_step { tail_is_here -> tail_page = OWN_PAGE; tail_claimed = 0; next_page = OWN_PAGE }
#endif
        leave_page();
        d_step { surplus = spare; spare = 0 }
     :: !tail_is_here -> spare = OWN_PAGE
     fi
  :: else
  fi;
  give_surplus()
}

// The home sees its own zeros, even while they are in flight.
#define front (zeros_in_flight[page] -> 0 : slot_at(page, offset))
#define front_slots slots_of(sender_in(front), number_in(front))
#define whole_message (kind_in(front) == MESSAGE && (front_slots == 1 || slot_at(page, offset + 1) != 0))
#define nothing_to_read (front == 0 || kind_in(front) == MESSAGE && !whole_message)

inline handle_message() {
  forbid(stale, (unread[sender_in(front)] >> number_in(front) & 1) == 0);
  forbid(stale, front_slots == 2 && slot_at(page, offset + 1) != make_slot(REST, value_in(front)));
  forbid(out_of_order, unread[sender_in(front)] % (1 << number_in(front)) != 0);
  unread[sender_in(front)] = unread[sender_in(front)] - (1 << number_in(front));
  offset = offset + front_slots
}

active proctype Home() {
  byte page = OWN_PAGE, offset, next_page, surplus, i;
  do
  :: d_step { whole_message -> handle_message() }
  :: d_step { kind_in(front) == JUMP -> next_page = value_in(front) } leave_page()
  :: d_step { kind_in(front) == REST || front == DATA_SLOT -> forbid(stale, true) }
  :: spare != 0 -> return_pages()  // A lease may end at any time.
  :: d_step {
       finished == SENDERS && nothing_to_read;
       for (i : 0 .. SENDERS - 1) { forbid(lost, unread[i] != 0) }
       i = 0;
       forbid(jammed, !tail_is_here);
       forbid(leaked, spare == 0 && (budget != STORE_PAGES || taken[2] || taken[3]))
     }
  od
}

%% Runs ping-pong, the ring or the crowd, and prints what `Peer` in contender.hpp describes.
%%
%% A 64-bit number would be a bignum on the heap, so the timed code keeps each as two halves.
-module(field_erlang).
-export([main/1]).
-compile({inline, [next_random/2]}).

-define(HALF, 16#FFFFFFFF).
-define(WORD, 16#FFFFFFFFFFFFFFFF).

main([Program | Numbers]) ->
    [Copies, Members, Rounds, Seed, Runs] = [list_to_integer(Number) || Number <- Numbers],
    io:format("Erlang/OTP ~s (ERTS ~s, ~s)~n", [erlang:system_info(Key) || Key <- [otp_release, version, emu_flavor]]),
    Run = fun(_) ->
        {Microseconds, Answer} = run(Program, Copies, Members, Rounds, Seed),
        io:format("~b ~b~n", [Microseconds, Answer band ?WORD])
    end,
    lists:foreach(Run, lists:seq(1, Runs)),
    halt().

run("ping_pong", Copies, _, Rounds, Seed) ->
    Main = self(),
    Pair = fun(Copy) ->
        Ponger = spawn(fun ponger/0),
        {spawn(fun() -> pinger(Ponger, Rounds, Copy, Main) end), Ponger}
    end,
    {Pingers, Pongers} = lists:unzip([Pair(Copy) || Copy <- indices(Copies)]),
    time_chains(Pingers, Pongers, fun(Copy) -> halves(seed_for(Seed + Copy)) end);
run("ring", Copies, Members, Rounds, Seed) ->
    Main = self(),
    Ring = fun(Copy) ->
        Link = fun(Place) -> receive Next -> link(Next, Place, Copy * Members + Place, Main) end end,
        [First | Rest] = Links = [spawn(fun() -> Link(Place) end) || Place <- indices(Members)],
        lists:zipwith(fun erlang:send/2, Links, Rest ++ [First]),
        {First, Rest}
    end,
    {Firsts, Others} = lists:unzip([Ring(Copy) || Copy <- indices(Copies)]),
    time_chains(Firsts, lists:append(Others), fun(Copy) -> {go, halves(seed_for(Seed + Copy)), Rounds} end);
run("crowd", _, Members, Rounds, _) ->
    Main = self(),
    Key = make_ref(),
    Shares = min(erlang:system_info(schedulers), Members),
    Share = fun(N) -> lists:seq(Members * N div Shares, Members * (N + 1) div Shares - 1) end,
    Marshals = [spawn(fun() -> marshal(Share(N), Rounds, Key, Main) end) || N <- indices(Shares)],
    Collect = fun() -> [receive {Marshal, Answer} -> Answer end || Marshal <- Marshals] end,
    Order = fun(Step) -> [Marshal ! Step || Marshal <- Marshals], Collect() end,
    %% A persistent term is shared, not copied. The counter costs less than a message to a sink would.
    Unfinished = atomics:new(1, []),
    atomics:put(Unfinished, 1, Members),
    persistent_term:put(Key, {list_to_tuple(lists:append(Collect())), Unfinished}),
    Order(prepare),
    {Microseconds, _} = time(fun() -> Order(go), receive finished -> ok end end),
    {Microseconds, lists:sum(Order(report))}.

%% Spawns, starts and questions a share of the crowd. One process would take long over a million.
marshal(Indices, Rounds, Key, Main) ->
    process_flag(message_queue_data, off_heap),
    Runners = [{Index, spawn(fun() -> runner(Key, Main) end)} || Index <- Indices],
    Starts = [{Runner, {go, halves(seed_for(Index)), Rounds}} || {Index, Runner} <- Runners],
    Main ! {self(), [Runner || {_, Runner} <- Runners]},
    receive prepare -> [Runner ! prepare || {_, Runner} <- Runners] end,
    Main ! {self(), prepared},
    receive go -> send_all(Starts) end,
    Main ! {self(), started},
    receive report -> [Runner ! {report, {Index, self()}} || {Index, Runner} <- Runners] end,
    Main ! {self(), gather(length(Runners), 0)}.

time_chains(Leaders, Others, First) ->
    Starts = [{Leader, First(Copy)} || {Copy, Leader} <- lists:enumerate(0, Leaders)],
    Outcome = time(fun() -> send_all(Starts), gather(length(Leaders), 0) end),
    [exit(Process, kill) || Process <- Leaders ++ Others],
    Outcome.

send_all(Letters) -> lists:foreach(fun({To, Message}) -> To ! Message end, Letters).

%% The clock starts once every process waits for a message.
time(Work) ->
    garbage_collect(),
    settle(),
    timer:tc(Work).

settle() ->
    case erlang:statistics(total_run_queue_lengths) of
        0 -> ok;
        _ -> receive after 1 -> settle() end
    end.

gather(0, Answer) -> Answer;
gather(Left, Answer) ->
    receive
        {result, Index, High, Low} -> gather(Left - 1, Answer + (seed_for(Index) bor 1) * ((High bsl 32) + Low))
    end.

ponger() ->
    receive {From, High, Low} -> From ! next_random(High, Low) end,
    ponger().

pinger(_, 0, Index, Main) ->
    receive {High, Low} -> Main ! {result, Index, High, Low} end;
pinger(Ponger, Left, Index, Main) ->
    receive {High, Low} -> Ponger ! {self(), High, Low} end,
    pinger(Ponger, Left - 1, Index, Main).

link(Next, Place, Index, Main) ->
    receive
        {go, {High, Low}, Hops} ->
            Next ! {High, Low, Hops - 1};
        {High, Low, Left} ->
            {NewHigh, NewLow} = next_random(High, Low bxor Place),
            case Left of
                0 -> Main ! {result, Index, NewHigh, NewLow};
                _ -> Next ! {NewHigh, NewLow, Left - 1}
            end
    end,
    link(Next, Place, Index, Main).

runner(Key, Main) ->
    receive prepare -> ok end,
    {Crowd, Unfinished} = persistent_term:get(Key),
    runner(Crowd, Unfinished, Main, 0, 0).

runner(Crowd, Unfinished, Main, Highs, Lows) ->
    receive
        {go, {High, Low}, Hops} ->
            pass(Crowd, High, Low, Hops),
            runner(Crowd, Unfinished, Main, Highs, Lows);
        {High, Low, Hops} ->
            case Hops of
                0 -> atomics:sub_get(Unfinished, 1, 1) =:= 0 andalso (Main ! finished);
                _ -> pass(Crowd, High, Low, Hops)
            end,
            runner(Crowd, Unfinished, Main, Highs + High, Lows + Low + 1);
        {report, {Index, Marshal}} ->
            Marshal ! {result, Index, Highs, Lows}
    end.

pass(Crowd, High, Low, Hops) ->
    {NewHigh, NewLow} = next_random(High, Low),
    element(((NewHigh * tuple_size(Crowd)) bsr 32) + 1, Crowd) ! {NewHigh, NewLow, Hops - 1}.

%% These two are those of totals.hpp.
next_random(High0, Low0) ->
    High1 = High0 bxor (((High0 bsl 13) band ?HALF) bor (Low0 bsr 19)),
    Low1 = Low0 bxor ((Low0 bsl 13) band ?HALF),
    High2 = High1 bxor (High1 bsr 7),
    Low2 = Low1 bxor ((Low1 bsr 7) bor ((High1 band 127) bsl 25)),
    {High2 bxor (((High2 bsl 17) band ?HALF) bor (Low2 bsr 15)), Low2 bxor ((Low2 bsl 17) band ?HALF)}.

seed_for(Number) -> ((Number + 1) * 16#9E3779B97F4A7C15) band ?WORD.

halves(Word) -> {Word bsr 32, Word band ?HALF}.

indices(Count) -> lists:seq(0, Count - 1).

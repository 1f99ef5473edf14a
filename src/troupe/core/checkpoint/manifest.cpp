#include <troupe/core/checkpoint/manifest.hpp>

#include <nlohmann/json.hpp>

#include <troupe/kernels/stash.hpp>

// A row of plain records is one byte string.
template <class T>
  requires std::is_trivially_copyable_v<T>
struct nlohmann::adl_serializer<std::vector<T>> {
  static void to_json(json& to, const std::vector<T>& records) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(records.data());
    to = json::binary({first, first + records.size() * sizeof(T)});
  }
  static void from_json(const json& from, std::vector<T>& records) {
    const json::binary_t& bytes = from.get_binary();
    records.resize(bytes.size() / sizeof(T));
    std::copy_n(bytes.begin(), records.size() * sizeof(T), reinterpret_cast<std::uint8_t*>(records.data()));
  }
};

namespace troupe::detail {

// These are stored as they lie in memory. Changing one needs a new format version, and a migration from this one.
static_assert(sizeof(Part) == 16 && sizeof(SavedAlarm) == 24 && sizeof(Subscription) == 24 && sizeof(Move) == 24 &&
              sizeof(SavedCall) == 48 && sizeof(PageRun) == 8 && sizeof(Sweep) == 24 && sizeof(RangeHeader) == 48 &&
              sizeof(Dossier) == 24 && sizeof(BufferHeader) == 32 && sizeof(Ticket) == 32 && sizeof(Periodic) == 24 &&
              sizeof(StashBlock) == 32 && sizeof(SupervisorRecord) == 152 && sizeof(Child) == 32 &&
              sizeof(TopicRecord) == 64 && sizeof(Row<Child>) == 16);

namespace {

/// Any bytes may be in these, so they are not stored as text.
nlohmann::json blob(const std::string& bytes) { return nlohmann::json::binary({bytes.begin(), bytes.end()}); }
std::string unblob(const nlohmann::json& blob) { return {blob.get_binary().begin(), blob.get_binary().end()}; }

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by argument-dependent lookup.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypeInfo, name, version, bytes, stride, layout, messages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedPool, name, types)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Named, kind, of, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostTimer, number, due, period, owner, message)

void to_json(nlohmann::json& to, const SavedHostActor& actor) {
  const auto& [membership, watchers, restart_cause, type, saved] = actor.ties;
  to = {{"address", actor.address.bits},
        {"supervisor", membership.lineage.supervisor.name()},
        {"ordinal", membership.lineage.ordinal},
        {"stand_in", membership.stand_in.name()},
        {"watchers", watchers},
        {"restart_cause", restart_cause},
        {"type", type},
        {"saved", blob(saved)}};
}

void from_json(const nlohmann::json& from, SavedHostActor& actor) {
  const auto number = [&](const char* key) { return from.at(key).get<u64>(); };
  actor.address = {number("address")};
  actor.ties = {{{BufferId::named(number("supervisor")), number("ordinal")}, BufferId::named(number("stand_in"))},
                from.at("watchers").get<std::vector<Token>>(),
                from.at("restart_cause").get<Error>(),
                from.at("type").get<TypeInfo>(),
                unblob(from.at("saved"))};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contents, memory_limit, salt, now, incarnation, pools, messages, unsent, alarms,
                                   subscriptions, moves, host_actors, host_timers, host_calls, last_host_actor,
                                   last_host_timer, last_host_call)
// NOLINTEND(misc-use-internal-linkage)

std::vector<u8> encode_manifest(const Contents& contents, const std::vector<PageRun>& runs) {
  nlohmann::json manifest = contents;
  manifest["application"] = blob(contents.application);
  manifest["pages"] = runs;
  nlohmann::json& names = manifest["names"] = nlohmann::json::array();
  for (const auto& [name, entry] : contents.names) names.emplace_back(entry)["name"] = blob(name);
  return nlohmann::json::to_cbor(manifest);
}

void decode_manifest(std::span<const u8> bytes, Contents& contents, std::vector<PageRun>& runs) {
  const nlohmann::json manifest = nlohmann::json::from_cbor(bytes.begin(), bytes.end());
  manifest.get_to(contents);
  contents.application = unblob(manifest.at("application"));
  manifest.at("pages").get_to(runs);
  for (const nlohmann::json& entry : manifest.at("names")) entry.get_to(contents.names[unblob(entry.at("name"))]);
}

}  // namespace troupe::detail

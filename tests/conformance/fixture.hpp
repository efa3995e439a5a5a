#pragma once

// Two hosts, `a` and `b`, on the simulator or with RDMALAB_TEST_BACKEND=hw on real devices.
// RDMALAB_TEST_TECH is the simulated fabric's `tech`. docs/internals/conformance.md explains the
// notation.

#include "tests/support/support.hpp"
#include "verbs_api/verbs.hpp"

#include <source_location>

namespace rdmalab::conformance {

using enum Operation;

inline constexpr auto any_access = Access::LocalWrite | Access::RemoteWrite | Access::RemoteRead |
                                   Access::RemoteAtomic | Access::WindowBind;
inline constexpr std::uint32_t memory_size = 16384;
inline constexpr std::uint32_t grh_size = 40;
inline constexpr std::uint32_t path_mtu = 1024;
inline constexpr QKey usual_qkey{0x11111111};
inline constexpr MemoryKey no_such_key{0x00abcd42};
/// How long to wait for what should come. The guest is emulated, and may share its cores.
inline constexpr Duration patience = 10s;
/// How long to wait for what should not.
inline constexpr Duration quiet = 100ms;

bool on_simulator();
bool on_softroce();

/// Two results of one case. The simulator must give the adapter's.
struct Differs {
    std::string_view adapter;
    std::string_view softroce;
    /// Where the adapter's result was read. SoftRoCE's is seen at each run.
    std::string_view evidence;
};

/// A result in words, and the line that expects it.
class Expected {
public:
    using Where = std::source_location;

    Expected(const char* text, Where where = Where::current()) : text_(text), where_(where) {}
    Expected(std::string text, Where where = Where::current())
        : text_(std::move(text)), where_(where) {}
    Expected(const Differs& results, Where where = Where::current());

    std::size_t word_count() const;
    void check(const std::string& found) const;

private:
    std::string text_;
    std::string_view evidence_;
    Where where_;
};

template <class T>
void gives(const Result<T>& result, const Expected& code) {
    code.check(to_text(result.code()));
}

inline void is(const std::string& found, const Expected& text) {
    text.check(found);
}

inline void is(bool found, const Expected& yes_or_no) {
    yes_or_no.check(found ? "yes" : "no");
}

/// A work request that can be varied in passing.
struct Request : SendRequest {
    Request& from(std::vector<Sge> entries) { return set(local, std::move(entries)); }
    Request& with_lkey(MemoryKey key) { return set(local.at(0).lkey, key); }
    Request& at(RemoteMemory place) { return set(remote, place); }
    Request& with_rkey(MemoryKey key) { return set(remote.rkey, key); }
    Request& to(Destination peer) { return set(destination, peer); }
    Request& with(SendFlag flag) { return set(flags, flags | flag); }
    Request& unsignaled() { return set(flags, flags.without(SendFlag::Signaled)); }
    Request& inlined(Bytes data) { return from({}).set(inline_data, std::move(data)); }
    Request& invalidating(MemoryKey key) { return set(invalidate, key); }
    Request& adding(std::uint64_t value) { return set(compare_or_add, value); }
    Request& swapping(std::uint64_t old, std::uint64_t value) {
        return set(compare_or_add, old).set(swap, value);
    }

private:
    template <class Member, class Value>
    Request& set(Member& member, Value value) {
        member = std::move(value);
        return *this;
    }
};

/// `length` bytes of the peer's memory, from offset `from` there, and now at offset `at` here.
struct Piece {
    std::uint32_t at = 0;
    std::uint32_t from = 0;
    std::uint32_t length = 0;
};

/// The members of `attributes` that are in `mask`.
QpAttributes only(QpAttributes attributes, QpMask mask);

/// One host, with one object of each kind. Its sends count from 1, and its receives from 101.
class End {
public:
    End(Host& on, End& other, QpType type);

    // Setting up.
    /// Replaces the QP by a new one in RESET.
    void remake_qp(const QpOptions& options);
    /// The same, with its receives from a new SRQ.
    void share_receives(const SrqAttributes& attributes = {});
    MemoryRegion region_with(Flags<Access> access);
    MemoryRegion region_in_other_pd();
    Endpoint endpoint() const;
    AddressVector path() const { return path_to(device.port(), peer.endpoint()); }
    /// What takes the QP from the state before to `state`.
    QpAttributes attributes(QpState state) const;
    /// Through every state on the way.
    void move_to(QpState state);

    // Posting.
    /// From the start of this memory to the start of the peer's.
    Request request(Operation operation, std::uint32_t length = 8);
    Result<> try_post(std::vector<SendRequest> list);
    void post(const SendRequest& send) { try_post({send}).value(); }
    void post(Operation operation, std::uint32_t length = 8) { post(request(operation, length)); }
    Result<> try_receive(std::vector<Sge> entries);
    void receive(std::vector<Sge> entries) { try_receive(std::move(entries)).value(); }
    void receive(std::uint32_t length = memory_size) { receive({region.slice(0, length)}); }

    // Checking. The first two wait for as many things as are expected, or a while for none.
    void completes(const Expected& completions);
    void raises(const Expected& events);
    void is_in(const Expected& state);
    Completion next();
    bool is_woken() { return channel.wait(patience) == cq.id(); }
    bool sleeps_on() { return !channel.wait(quiet); }
    bool holds(Piece piece) const;
    std::size_t bytes_changed() const;
    /// Whether just the first `length` bytes are the peer's, and all else is as it was.
    bool got(std::uint32_t length) const;

    Host& host;
    End& peer;
    /// No byte of it starts out equal to any of the peer's.
    std::vector<std::uint64_t> words;
    Device device = host.open_device().value();
    ProtectionDomain pd = device.allocate_pd().value();
    CompletionChannel channel = device.create_channel().value();
    CompletionQueue cq = device.create_cq(255, &channel).value();
    MemoryRegion region = pd.register_memory(words, any_access).value();
    std::optional<SharedReceiveQueue> srq;
    QueuePair qp;
    /// Attributes to use instead of the usual ones.
    QpAttributes settings;

private:
    ByteView bytes() const { return std::as_bytes(std::span(words)); }

    Bytes original_ = copy_of(bytes());
    std::optional<AddressHandle> way_to_peer_;
    std::uint64_t sends_ = 0;
    std::uint64_t receives_ = 100;
};

/// Opens the backend. When a case ends on the simulator, it checks that every failure has its
/// finding, and that there is no warning or error that the case did not name.
class Lab {
public:
    Lab();
    ~Lab();

    /// The ids of the warnings and errors that the case ends with, separated by spaces.
    void finds(std::string_view ids) { findings_ = ids; }

    std::unique_ptr<Backend> backend;

private:
    std::string findings_;
};

/// Two QPs in RESET.
struct Pair : Lab {
    explicit Pair(QpType type = QpType::Rc);

    /// Takes both to RTS.
    void connect();
    /// Makes a's retries end soon.
    void hurry();

    End a;
    End b;
};

template <QpType type>
struct Connected : Pair {
    Connected() : Pair(type) { connect(); }
};
using Rc = Connected<QpType::Rc>;
using Uc = Connected<QpType::Uc>;
using Ud = Connected<QpType::Ud>;

} // namespace rdmalab::conformance

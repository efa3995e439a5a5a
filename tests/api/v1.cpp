// Every name that version 1 of the API promises, with its exact type, used as another project
// would use it. NEVER CHANGE THIS FILE: if it fails, so do users' programs. What a later version
// adds gets a file of its own.

#include <rdmalab/rdmalab.hpp>

#include <unordered_set>

#if __has_include("core/base/id.hpp") || __has_include("sim/simulation.hpp")
#error "A folder of rdmalab's own is on its user's include path."
#endif

#if RDMALAB_VERSION_MAJOR < 1 || !defined(RDMALAB_VERSION_MINOR) || !defined(RDMALAB_VERSION_PATCH)
#error "A part of the version is missing."
#endif
static_assert(!std::string_view(RDMALAB_VERSION_STRING).empty());

using namespace rdmalab;
using std::optional, std::size_t, std::span, std::string, std::string_view, std::vector;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

namespace {

/// Initialises a T, and nothing else.
template <class T>
struct Exactly {
    template <std::same_as<T> Wanted>
    operator Wanted() const {
        return {};
    }
};
template <class T>
constexpr Exactly<T> a{};

void use(const auto&... /*values*/) {}

template <class Signature>
void function(Signature* /*address*/) {}

template <class Class, class Signature>
void method(Signature Class::* /*address*/) {}

template <class E>
constexpr bool numbered(std::initializer_list<std::pair<E, int>> values) {
    static_assert(std::same_as<decltype(to_text(E{})), string>);
    for (const auto& [value, number] : values) {
        if (static_cast<int>(value) != number) {
            return false;
        }
    }
    return true;
}

// ---- Enums, with the numbers of libibverbs, librdmacm and Linux.

constexpr bool check(Access /*tag*/) {
    using enum Access;
    return numbered<Access>(
        {{LocalWrite, 1}, {RemoteWrite, 2}, {RemoteRead, 4}, {RemoteAtomic, 8}, {WindowBind, 16}});
}
constexpr bool check(Operation /*tag*/) {
    using enum Operation;
    return numbered<Operation>({{Write, 0},
                                {WriteWithImm, 1},
                                {Send, 2},
                                {SendWithImm, 3},
                                {Read, 4},
                                {CompareSwap, 5},
                                {FetchAdd, 6},
                                {LocalInvalidate, 7},
                                {BindWindow, 8},
                                {SendWithInvalidate, 9}});
}
constexpr bool check(SendFlag /*tag*/) {
    using enum SendFlag;
    return numbered<SendFlag>({{Fence, 1}, {Signaled, 2}, {Solicited, 4}});
}
constexpr bool check(Status /*tag*/) {
    using enum Status;
    return numbered<Status>({{Success, 0},
                             {LocalLength, 1},
                             {LocalQpOperation, 2},
                             {LocalProtection, 4},
                             {Flushed, 5},
                             {WindowBind, 6},
                             {BadResponse, 7},
                             {LocalAccess, 8},
                             {RemoteInvalidRequest, 9},
                             {RemoteAccess, 10},
                             {RemoteOperation, 11},
                             {RetryExceeded, 12},
                             {RnrRetryExceeded, 13},
                             {RemoteAborted, 16},
                             {Fatal, 19},
                             {ResponseTimeout, 20},
                             {General, 21}});
}
constexpr bool check(CompletionKind /*tag*/) {
    using enum CompletionKind;
    return numbered<CompletionKind>({{Send, 0},
                                     {Write, 1},
                                     {Read, 2},
                                     {CompareSwap, 3},
                                     {FetchAdd, 4},
                                     {BindWindow, 5},
                                     {LocalInvalidate, 6},
                                     {Receive, 128},
                                     {ReceiveWriteWithImm, 129}});
}
constexpr bool check(Mtu /*tag*/) {
    using enum Mtu;
    return numbered<Mtu>(
        {{Bytes256, 1}, {Bytes512, 2}, {Bytes1024, 3}, {Bytes2048, 4}, {Bytes4096, 5}});
}
constexpr bool check(PortState /*tag*/) {
    using enum PortState;
    return numbered<PortState>({{Down, 1}, {Init, 2}, {Armed, 3}, {Active, 4}});
}
constexpr bool check(PhysicalState /*tag*/) {
    using enum PhysicalState;
    return numbered<PhysicalState>({{NoChange, 0},
                                    {Sleep, 1},
                                    {Polling, 2},
                                    {Disabled, 3},
                                    {Training, 4},
                                    {LinkUp, 5},
                                    {ErrorRecovery, 6}});
}
constexpr bool check(LinkLayer /*tag*/) {
    using enum LinkLayer;
    return numbered<LinkLayer>({{InfiniBand, 1}, {Ethernet, 2}});
}
constexpr bool check(AsyncEventType /*tag*/) {
    using enum AsyncEventType;
    return numbered<AsyncEventType>({{CqError, 0},
                                     {QpFatal, 1},
                                     {QpRequestError, 2},
                                     {QpAccessError, 3},
                                     {CommunicationEstablished, 4},
                                     {SqDrained, 5},
                                     {PathMigrated, 6},
                                     {PathMigrationError, 7},
                                     {DeviceFatal, 8},
                                     {PortActive, 9},
                                     {PortError, 10},
                                     {LidChanged, 11},
                                     {PKeyChanged, 12},
                                     {SmChanged, 13},
                                     {SrqError, 14},
                                     {SrqLimitReached, 15},
                                     {QpLastWqeReached, 16},
                                     {ClientReregister, 17},
                                     {GidChanged, 18}});
}
constexpr bool check(LaneSpeed /*tag*/) {
    using enum LaneSpeed;
    return numbered<LaneSpeed>(
        {{Sdr, 1}, {Ddr, 2}, {Qdr, 4}, {Fdr10, 8}, {Fdr, 16}, {Edr, 32}, {Hdr, 64}, {Ndr, 128}});
}
constexpr bool check(GidType /*tag*/) {
    using enum GidType;
    return numbered<GidType>({{InfiniBand, 0}, {RoceV1, 1}, {RoceV2, 2}});
}
constexpr bool check(QpType /*tag*/) {
    using enum QpType;
    return numbered<QpType>({{Rc, 2}, {Uc, 3}, {Ud, 4}});
}
constexpr bool check(QpState /*tag*/) {
    using enum QpState;
    return numbered<QpState>(
        {{Reset, 0}, {Init, 1}, {Rtr, 2}, {Rts, 3}, {Sqd, 4}, {Sqe, 5}, {Error, 6}});
}
constexpr bool check(MigrationState /*tag*/) {
    using enum MigrationState;
    return numbered<MigrationState>({{Migrated, 0}, {Rearm, 1}, {Armed, 2}});
}
constexpr bool check(CmEventType /*tag*/) {
    using enum CmEventType;
    return numbered<CmEventType>({{AddressResolved, 0},
                                  {AddressError, 1},
                                  {RouteResolved, 2},
                                  {RouteError, 3},
                                  {ConnectRequest, 4},
                                  {ConnectResponse, 5},
                                  {ConnectError, 6},
                                  {Unreachable, 7},
                                  {Rejected, 8},
                                  {Established, 9},
                                  {Disconnected, 10},
                                  {DeviceRemoval, 11},
                                  {MulticastJoin, 12},
                                  {MulticastError, 13},
                                  {AddressChange, 14},
                                  {TimewaitExit, 15}});
}
constexpr bool check(TcpState /*tag*/) {
    using enum TcpState;
    return numbered<TcpState>({{Established, 1},
                               {SynSent, 2},
                               {SynReceived, 3},
                               {FinWait1, 4},
                               {FinWait2, 5},
                               {TimeWait, 6},
                               {Closed, 7},
                               {CloseWait, 8},
                               {LastAck, 9},
                               {Listen, 10},
                               {Closing, 11}});
}
constexpr bool check(Errno /*tag*/) {
    using enum Errno;
    return numbered<Errno>({{Ok, 0},
                            {NotPermitted, EPERM},
                            {NoEntry, ENOENT},
                            {Io, EIO},
                            {Again, EAGAIN},
                            {NoMemory, ENOMEM},
                            {Denied, EACCES},
                            {Fault, EFAULT},
                            {Busy, EBUSY},
                            {NoDevice, ENODEV},
                            {Invalid, EINVAL},
                            {NoData, ENODATA},
                            {Unsupported, EOPNOTSUPP},
                            {AddressInUse, EADDRINUSE},
                            {AddressUnavailable, EADDRNOTAVAIL},
                            {NetworkUnreachable, ENETUNREACH},
                            {NetworkReset, ENETRESET},
                            {TimedOut, ETIMEDOUT},
                            {Refused, ECONNREFUSED},
                            {HostUnreachable, EHOSTUNREACH},
                            {BadDescriptor, EBADF},
                            {BrokenPipe, EPIPE},
                            {NoDestination, EDESTADDRREQ},
                            {MessageSize, EMSGSIZE},
                            {NoOption, ENOPROTOOPT},
                            {NetworkDown, ENETDOWN},
                            {Aborted, ECONNABORTED},
                            {ConnectionReset, ECONNRESET},
                            {NoBuffers, ENOBUFS},
                            {Connected, EISCONN},
                            {NotConnected, ENOTCONN},
                            {Already, EALREADY},
                            {InProgress, EINPROGRESS}});
}
static_assert(check(Access{}) && check(Operation{}) && check(SendFlag{}) && check(Status{}) &&
              check(CompletionKind{}) && check(Mtu{}) && check(PortState{}) &&
              check(PhysicalState{}) && check(LinkLayer{}) && check(AsyncEventType{}) &&
              check(LaneSpeed{}) && check(GidType{}) && check(QpType{}) && check(QpState{}) &&
              check(MigrationState{}) && check(CmEventType{}) && check(TcpState{}) &&
              check(Errno{}));

void other_enums() {
    use(to_text(SocketType::Stream), to_text(SocketType::Datagram));
    use(to_text(Shutdown::Read), to_text(Shutdown::Write), to_text(Shutdown::Both));
    use(to_text(SocketOption::ReuseAddress), to_text(SocketOption::SendBuffer),
        to_text(SocketOption::ReceiveBuffer), to_text(SocketOption::ResetOnClose),
        to_text(SocketOption::NoDelay), to_text(SocketOption::TypeOfService));
    use(to_text(Language::English), to_text(Language::Chinese));
    use(to_text(Severity::Note), to_text(Severity::Warning), to_text(Severity::Error));
}

// ---- Structs: their members, in order.

void address_structs() {
    use(IpAddress{.value = a<u32>});
    use(Gid{.bytes = a<std::array<u8, 16>>});
    use(SocketAddress{.ip = a<IpAddress>, .port = a<u16>});
    use(NetworkInterface{.name = a<string>, .address = a<IpAddress>, .device = a<string>});
    use(GlobalRoute{.dgid = a<Gid>,
                    .sgid_index = a<u8>,
                    .hop_limit = a<u8>,
                    .traffic_class = a<u8>,
                    .flow_label = a<u32>});
    use(AddressVector{.dlid = a<Lid>,
                      .service_level = a<u8>,
                      .port = a<PortNumber>,
                      .global = a<optional<GlobalRoute>>,
                      .source_path_bits = a<u8>});
    use(GidEntry{.index = a<u8>, .gid = a<Gid>, .type = a<GidType>, .interface = a<string>});
    use(LocalPort{.number = a<PortNumber>,
                  .gid_index = a<u8>,
                  .link_layer = a<LinkLayer>,
                  .mtu = a<Mtu>,
                  .lid = a<Lid>,
                  .gid = a<Gid>});
    use(Endpoint{.gid = a<Gid>,
                 .qpn = a<Qpn>,
                 .psn = a<Psn>,
                 .lid = a<Lid>,
                 .mtu = a<Mtu>,
                 .rd_atomic = a<u8>});
    use(Destination{.handle = a<AhId>, .qpn = a<Qpn>, .qkey = a<QKey>});
    use(MulticastGroup{.path = a<AddressVector>, .qkey = a<QKey>});
}

void device_structs() {
    use(DeviceAttributes{.name = a<string>,
                         .node_guid = a<Guid>,
                         .ports = a<PortNumber>,
                         .max_qp = a<u32>,
                         .max_qp_wr = a<u32>,
                         .max_sge = a<u32>,
                         .max_cq = a<u32>,
                         .max_cqe = a<u32>,
                         .max_mr = a<u32>,
                         .max_pd = a<u32>,
                         .max_srq = a<u32>,
                         .max_srq_wr = a<u32>,
                         .max_srq_sge = a<u32>,
                         .max_qp_rd_atom = a<u32>,
                         .max_qp_init_rd_atom = a<u32>});
    use(PortAttributes{.state = a<PortState>,
                       .link_layer = a<LinkLayer>,
                       .active_mtu = a<Mtu>,
                       .lid = a<Lid>,
                       .sm_lid = a<Lid>,
                       .max_message = a<u32>,
                       .physical_state = a<PhysicalState>,
                       .lanes = a<u8>,
                       .speed = a<LaneSpeed>,
                       .lmc = a<u8>,
                       .sm_service_level = a<u8>,
                       .pkey_table_length = a<u16>,
                       .pkey_violations = a<u32>,
                       .qkey_violations = a<u32>,
                       .gid_table_length = a<u32>});
    use(AsyncEvent{.type = a<AsyncEventType>, .subject = a<u32>});
    use(QpCapacity{.max_send_wr = a<u32>,
                   .max_recv_wr = a<u32>,
                   .max_send_sge = a<u32>,
                   .max_recv_sge = a<u32>,
                   .max_inline_data = a<u32>});
    use(SrqAttributes{.max_wr = a<u32>, .max_sge = a<u32>, .limit = a<u32>});
    use(QpAttributes{.state = a<optional<QpState>>,
                     .current_state = a<optional<QpState>>,
                     .pkey_index = a<optional<u16>>,
                     .port = a<optional<PortNumber>>,
                     .access = a<optional<Flags<Access>>>,
                     .qkey = a<optional<QKey>>,
                     .path = a<optional<AddressVector>>,
                     .path_mtu = a<optional<Mtu>>,
                     .dest_qpn = a<optional<Qpn>>,
                     .rq_psn = a<optional<Psn>>,
                     .max_dest_rd_atomic = a<optional<u8>>,
                     .min_rnr_timer = a<optional<u8>>,
                     .sq_psn = a<optional<Psn>>,
                     .timeout = a<optional<u8>>,
                     .retry_count = a<optional<u8>>,
                     .rnr_retry = a<optional<u8>>,
                     .max_rd_atomic = a<optional<u8>>,
                     .notify_when_drained = a<optional<bool>>,
                     .alternate_path = a<optional<AddressVector>>,
                     .migration = a<optional<MigrationState>>});
    use(QpOptions{.type = a<QpType>,
                  .capacity = a<QpCapacity>,
                  .srq = a<const SharedReceiveQueue*>,
                  .signal_all = a<bool>});
    use(ConnectOptions{.access = a<Flags<Access>>,
                       .mtu = a<optional<Mtu>>,
                       .timeout = a<u8>,
                       .retry_count = a<u8>,
                       .rnr_retry = a<u8>,
                       .min_rnr_timer = a<u8>,
                       .qkey = a<QKey>,
                       .pkey_index = a<u16>,
                       .service_level = a<u8>,
                       .traffic_class = a<u8>});
}

void work_structs() {
    use(Region{
        .address = a<Address>, .length = a<u64>, .lkey = a<MemoryKey>, .rkey = a<MemoryKey>});
    use(Sge{.address = a<Address>, .length = a<u32>, .lkey = a<MemoryKey>});
    use(RemoteMemory{.address = a<Address>, .rkey = a<MemoryKey>});
    use(WindowBinding{
        .window = a<MwId>, .rkey = a<MemoryKey>, .range = a<Sge>, .access = a<Flags<Access>>});
    use(SendRequest{.id = a<u64>,
                    .operation = a<Operation>,
                    .local = a<vector<Sge>>,
                    .remote = a<RemoteMemory>,
                    .flags = a<Flags<SendFlag>>,
                    .immediate = a<u32>,
                    .inline_data = a<Bytes>,
                    .compare_or_add = a<u64>,
                    .swap = a<u64>,
                    .invalidate = a<MemoryKey>,
                    .destination = a<optional<Destination>>,
                    .binding = a<optional<WindowBinding>>});
    use(ReceiveRequest{.id = a<u64>, .local = a<vector<Sge>>});
    use(Completion{.id = a<u64>,
                   .status = a<Status>,
                   .qp = a<Qpn>,
                   .kind = a<CompletionKind>,
                   .length = a<u32>,
                   .immediate = a<optional<u32>>,
                   .invalidated = a<optional<MemoryKey>>,
                   .has_grh = a<bool>,
                   .source_qp = a<Qpn>,
                   .source_lid = a<Lid>,
                   .service_level = a<u8>,
                   .dlid_path_bits = a<u8>});
    use(VerbError{.verb = a<string_view>, .code = a<Errno>, .accepted = a<size_t>});
    use(ConnectionParameters{.private_data = a<Bytes>,
                             .responder_resources = a<u8>,
                             .initiator_depth = a<u8>,
                             .retry_count = a<u8>,
                             .rnr_retry_count = a<u8>});
    use(CmEvent{.type = a<CmEventType>,
                .error = a<Errno>,
                .reject_reason = a<u16>,
                .parameters = a<ConnectionParameters>,
                .request = a<optional<CmIdNumber>>,
                .group = a<optional<MulticastGroup>>});
    use(ReceivedDatagram{.bytes = a<size_t>, .from = a<SocketAddress>});
    use(TcpInfo{.state = a<TcpState>,
                .mss = a<u32>,
                .cwnd = a<u32>,
                .peer_window = a<u32>,
                .rtt = a<Duration>,
                .rto = a<Duration>,
                .bytes_acked = a<u64>,
                .bytes_received = a<u64>,
                .retransmitted_segments = a<u64>,
                .busy = a<Duration>,
                .window_limited = a<Duration>,
                .buffer_limited = a<Duration>});
}

void testbed_structs() {
    use(Program{.host = a<string>, .main = a<std::function<void(Host&)>>});
    use(Recording{.events = a<bool>, .most_events = a<size_t>});
    use(Finding{.id = a<string>,
                .severity = a<Severity>,
                .host = a<string>,
                .time = a<Time>,
                .message = a<string>,
                .remedy = a<string>,
                .details = a<std::map<string, string>>,
                .because = a<optional<size_t>>,
                .likely = a<bool>,
                .count = a<u64>});
    use(SimulatorOptions{.seed = a<u64>,
                         .recording = a<Recording>,
                         .time_limit = a<Duration>,
                         .locked_memory_limit = a<optional<u64>>,
                         .find_hazards = a<bool>});
    use(PeerOptions{.is_server = a<bool>, .address = a<string>, .port = a<u16>});
    use(HardwareOptions{.hosts = a<vector<string>>,
                        .devices = a<vector<string>>,
                        .gid_index = a<optional<u8>>,
                        .recording = a<Recording>,
                        .patience = a<Duration>,
                        .explain = a<bool>,
                        .needs_device = a<bool>,
                        .peer = a<optional<PeerOptions>>});
}

bool defaults_hold() {
    return SendRequest{}.operation == Operation::Send &&
           SendRequest{}.flags == SendFlag::Signaled && GlobalRoute{}.hop_limit == 64 &&
           AddressVector{}.port == 1 && QpCapacity{}.max_send_wr == 16 &&
           QpCapacity{}.max_recv_wr == 16 && QpCapacity{}.max_send_sge == 1 &&
           QpCapacity{}.max_recv_sge == 1 && SrqAttributes{}.max_wr == 16 &&
           SrqAttributes{}.max_sge == 1 && ConnectionParameters{}.responder_resources == 1 &&
           ConnectionParameters{}.initiator_depth == 1 && ConnectionParameters{}.retry_count == 7 &&
           ConnectionParameters{}.rnr_retry_count == 7 && QpOptions{}.type == QpType::Rc &&
           ConnectOptions{}.access ==
               (Access::RemoteWrite | Access::RemoteRead | Access::RemoteAtomic) &&
           ConnectOptions{}.timeout == 14 && ConnectOptions{}.retry_count == 7 &&
           ConnectOptions{}.rnr_retry == 7 && ConnectOptions{}.min_rnr_timer == 12 &&
           Recording{}.most_events == 2'000'000 && SimulatorOptions{}.seed == 1 &&
           SimulatorOptions{}.time_limit == 120s && SimulatorOptions{}.find_hazards &&
           PeerOptions{}.port == 18520 && HardwareOptions{}.patience == 3s &&
           HardwareOptions{}.explain && HardwareOptions{}.needs_device &&
           ConnectOptions{}.qkey == QKey{0x11111111} &&
           HardwareOptions{}.hosts == vector<string>{"h0", "h1"} && !Recording{}.events;
}

// ---- Values.

template <class I, class Number>
void id() {
    static_assert(std::same_as<decltype(I::value), Number> && std::totally_ordered<I>);
    use(to_text(I{1}), std::unordered_set<I>{});
}

void values() {
    id<Lid, u16>();
    id<Guid, u64>();
    id<Qpn, u32>();
    id<PKey, u16>();
    id<QKey, u32>();
    id<MemoryKey, u32>();
    id<Address, u64>();
    id<PdId, u32>();
    id<CqId, u32>();
    id<SrqId, u32>();
    id<AhId, u32>();
    id<MwId, u32>();
    id<ChannelId, u32>();
    id<CmIdNumber, u32>();
    static_assert(std::same_as<PortNumber, u8> && Address{1} + 2 == Address{3});
    static_assert(multicast_qpn == Qpn{0xffffff} && default_pkey == PKey{0xffff});
    static_assert(reject_no_listener == 8 && reject_by_peer == 28);
    static_assert((Psn(0xffffff) + 2).value() == 1 && Psn(1) - 1 == Psn() && Psn(1) - Psn(2) == -1);
    static_assert(bytes_in(Mtu::Bytes1024) == 1024);

    static_assert(std::same_as<Duration, std::chrono::duration<std::int64_t, std::pico>>);
    static_assert(std::same_as<Time, Duration> && forever == Duration::max() && 1us < forever);
    static_assert(DataRate::from_gbps(2).gbps() == 2);
    static_assert(std::same_as<Bytes, vector<std::byte>>);
    static_assert(std::same_as<ByteView, span<const std::byte>>);
    function<Bytes(ByteView)>(copy_of);

    constexpr Flags<Access> both = Access::LocalWrite | Access::RemoteRead;
    static_assert(both.bits == 5 && Flags<Access>::from_bits(5) == both && !both.empty());
    static_assert(both.has(Access::LocalWrite) && both.has_any(both | Access::WindowBind));
    static_assert(both.without(Access::LocalWrite) == (both & Access::RemoteRead));
    Flags<SendFlag> flags = SendFlag::Fence | SendFlag::Signaled;
    use(to_text(flags |= SendFlag::Solicited));

    function<string(Duration)>(to_text);
    function<string(Psn)>(to_text);
    function<string(const Gid&)>(to_text);
    function<string(IpAddress)>(to_text);
    function<string(const SocketAddress&)>(to_text);
    function<optional<Gid>(string_view)>(parse_gid);
    function<optional<IpAddress>(string_view)>(parse_ip_address);
    function<Gid(IpAddress)>(Gid::from);
    method<Gid, optional<IpAddress>() const>(&Gid::ipv4);
    static_assert(std::totally_ordered<Gid> && std::totally_ordered<IpAddress> &&
                  std::totally_ordered<SocketAddress>);
    static_assert(PlainData<Endpoint> && PlainData<RemoteMemory> && PlainData<SocketAddress>);
}

// ---- Errors.

static_assert(std::derived_from<VerbFailed, std::runtime_error> &&
              std::derived_from<RunStuck, std::runtime_error> &&
              std::derived_from<InputError, std::runtime_error> &&
              std::derived_from<MissingFacility, std::runtime_error> &&
              std::derived_from<PeerLost, std::runtime_error>);
static_assert(requires(Result<> done, Result<Gid> gid, const Result<Gid> fixed, VerbFailed thrown) {
    static_cast<bool>(done);
    { done.has_value() } -> std::same_as<bool>;
    { done.code() } -> std::same_as<Errno>;
    { done.error() } -> std::same_as<VerbError&>;
    { done.value() } -> std::same_as<void>;
    { gid.value() } -> std::same_as<Gid&>;
    { fixed.value() } -> std::same_as<const Gid&>;
    { std::move(gid).value() } -> std::same_as<Gid>;
    { gid.value_or(Gid{}) } -> std::same_as<Gid>;
    { *gid } -> std::same_as<Gid&>;
    gid->bytes;
    { thrown.error() } -> std::same_as<const VerbError&>;
});

// ---- Handles.

template <std::movable Object>
void handle() {
    method<Object, Result<>()>(&Object::destroy);
    method<Object, void(string_view)>(&Object::label);
}

void hosts_and_devices() {
    method<Host, const string&() const>(&Host::name);
    method<Host, vector<string>()>(&Host::devices);
    method<Host, Result<Device>(string_view)>(&Host::open_device);
    method<Host, vector<NetworkInterface>()>(&Host::interfaces);
    method<Host, Result<CmId>(QpType)>(&Host::create_cm_id);
    method<Host, Result<Socket>(SocketType)>(&Host::open_socket);
    method<Host, Result<Duration>(IpAddress, u32, Duration)>(&Host::ping);
    method<Host, Time()>(&Host::now);
    method<Host, Duration() const>(&Host::cpu_time);
    method<Host, void(Duration)>(&Host::sleep_for);
    method<Host, Result<>(u64, DataRate)>(&Host::read_disk);
    method<Host, Result<GpuBuffer>(size_t)>(&Host::allocate_gpu_memory);
    method<Host, bool(const std::function<bool()>&, Duration)>(&Host::wait_for_memory);
    method<Host, void(string_view, ByteView)>(&Host::send_bytes);
    method<Host, Bytes(string_view)>(&Host::receive_bytes);
    method<Host, void(string_view, const int&)>(&Host::send<int>);
    method<Host, int(string_view)>(&Host::receive<int>);
    method<Host, int(string_view, const int&)>(&Host::exchange<int>);
    method<Host, void(string_view)>(&Host::barrier);

    static_assert(std::copyable<Device>);
    method<Device, LocalPort() const>(&Device::port);
    method<Device, Result<>(PortNumber)>(&Device::use_port);
    method<Device, Result<>(u8)>(&Device::use_gid);
    method<Device, DeviceAttributes() const>(&Device::query);
    method<Device, Result<PortAttributes>(PortNumber) const>(&Device::query_port);
    method<Device, Result<Gid>(PortNumber, u8) const>(&Device::query_gid);
    method<Device, Result<PKey>(PortNumber, u16) const>(&Device::query_pkey);
    method<Device, Result<GidEntry>(PortNumber, u8) const>(&Device::query_gid_entry);
    method<Device, Result<ProtectionDomain>()>(&Device::allocate_pd);
    method<Device, Result<CompletionChannel>()>(&Device::create_channel);
    method<Device, Result<CompletionQueue>(u32, const CompletionChannel*)>(&Device::create_cq);
    method<Device, optional<AsyncEvent>(Duration)>(&Device::next_event);
}

void memory() {
    handle<ProtectionDomain>();
    method<ProtectionDomain, PdId() const>(&ProtectionDomain::id);
    method<ProtectionDomain, Result<MemoryRegion>(span<std::byte>, Flags<Access>)>(
        &ProtectionDomain::register_memory);
    method<ProtectionDomain, Result<MemoryRegion>(void*, size_t, Flags<Access>)>(
        &ProtectionDomain::register_memory);
    method<ProtectionDomain, Result<MemoryRegion>(vector<int>&, Flags<Access>)>(
        &ProtectionDomain::register_memory);
    method<ProtectionDomain, Result<MemoryRegion>(span<int>&&, Flags<Access>)>(
        &ProtectionDomain::register_memory);
    method<ProtectionDomain, Result<QueuePair>(const CompletionQueue&, const CompletionQueue&,
                                               const QpOptions&)>(&ProtectionDomain::create_qp);
    method<ProtectionDomain, Result<SharedReceiveQueue>(const SrqAttributes&)>(
        &ProtectionDomain::create_srq);
    method<ProtectionDomain, Result<AddressHandle>(const AddressVector&)>(
        &ProtectionDomain::create_ah);
    method<ProtectionDomain, Result<MemoryWindow>()>(&ProtectionDomain::allocate_window);

    handle<MemoryRegion>();
    method<MemoryRegion, const Region&() const>(&MemoryRegion::region);
    method<MemoryRegion, MemoryKey() const>(&MemoryRegion::lkey);
    method<MemoryRegion, MemoryKey() const>(&MemoryRegion::rkey);
    method<MemoryRegion, Sge() const>(&MemoryRegion::all);
    method<MemoryRegion, Sge(u64, u32) const>(&MemoryRegion::slice);
    method<MemoryRegion, RemoteMemory(u64) const>(&MemoryRegion::remote);
    method<MemoryRegion, void() const>(&MemoryRegion::observe);

    handle<MemoryWindow>();
    method<MemoryWindow, WindowBinding(Sge, Flags<Access>)>(&MemoryWindow::next_binding);

    static_assert(std::movable<GpuBuffer>);
    method<GpuBuffer, size_t() const>(&GpuBuffer::size);
    method<GpuBuffer, Result<MemoryRegion>(ProtectionDomain&, Flags<Access>)>(
        &GpuBuffer::register_in);
    method<GpuBuffer, Result<>(ByteView, size_t)>(&GpuBuffer::copy_from_host);
    method<GpuBuffer, Result<>(span<std::byte>, size_t) const>(&GpuBuffer::copy_to_host);
}

void queues() {
    handle<CompletionChannel>();
    method<CompletionChannel, ChannelId() const>(&CompletionChannel::id);
    method<CompletionChannel, optional<CqId>(Duration)>(&CompletionChannel::wait);

    handle<CompletionQueue>();
    method<CompletionQueue, CqId() const>(&CompletionQueue::id);
    method<CompletionQueue, u32() const>(&CompletionQueue::capacity);
    method<CompletionQueue, optional<Completion>()>(&CompletionQueue::poll);
    method<CompletionQueue, optional<Completion>(Duration)>(&CompletionQueue::poll_for);
    method<CompletionQueue, Completion()>(&CompletionQueue::wait);
    method<CompletionQueue, Result<>(bool)>(&CompletionQueue::arm);

    handle<AddressHandle>();
    method<AddressHandle, Destination(Qpn, QKey) const>(&AddressHandle::to);

    handle<SharedReceiveQueue>();
    method<SharedReceiveQueue, SrqId() const>(&SharedReceiveQueue::id);
    method<SharedReceiveQueue, Result<>(const ReceiveRequest&)>(&SharedReceiveQueue::post_receive);
    method<SharedReceiveQueue, Result<>(span<const ReceiveRequest>)>(
        &SharedReceiveQueue::post_receives);
    method<SharedReceiveQueue, Result<>(u32)>(&SharedReceiveQueue::arm);
    method<SharedReceiveQueue, Result<SrqAttributes>()>(&SharedReceiveQueue::query);

    handle<QueuePair>();
    method<QueuePair, Qpn() const>(&QueuePair::qpn);
    method<QueuePair, QpType() const>(&QueuePair::type);
    method<QueuePair, const QpCapacity&() const>(&QueuePair::capacity);
    method<QueuePair, Result<>(const QpAttributes&)>(&QueuePair::modify);
    method<QueuePair, Result<QpAttributes>()>(&QueuePair::query);
    method<QueuePair, QpState()>(&QueuePair::state);
    method<QueuePair, bool()>(&QueuePair::draining);
    method<QueuePair, Result<>(const SendRequest&)>(&QueuePair::post_send);
    method<QueuePair, Result<>(span<const SendRequest>)>(&QueuePair::post_sends);
    method<QueuePair, Result<>(const ReceiveRequest&)>(&QueuePair::post_receive);
    method<QueuePair, Result<>(span<const ReceiveRequest>)>(&QueuePair::post_receives);
    method<QueuePair, Result<>(const Gid&, Lid)>(&QueuePair::attach);
    method<QueuePair, Result<>(const Gid&, Lid)>(&QueuePair::detach);
}

void connections() {
    function<Endpoint(const Device&, const QueuePair&, Psn)>(endpoint_of);
    function<AddressVector(const LocalPort&, const Endpoint&)>(path_to);
    function<QpAttributes(QpState, QpType, const LocalPort&, const Endpoint&, const Endpoint&,
                          const ConnectOptions&)>(attributes_for);
    function<Result<>(const Device&, QueuePair&, const Endpoint&, const Endpoint&,
                      const ConnectOptions&)>(connect);
    function<Result<>(Host&, string_view, const Device&, QueuePair&, const ConnectOptions&)>(
        connect);

    static_assert(std::movable<CmId>);
    method<CmId, Result<>(SocketAddress)>(&CmId::bind);
    method<CmId, Result<>()>(&CmId::listen);
    method<CmId, Result<>()>(&CmId::resolve_route);
    method<CmId, Result<>()>(&CmId::disconnect);
    method<CmId, CmId(const CmEvent&)>(&CmId::take_request);
    method<CmId, Result<>(SocketAddress, IpAddress)>(&CmId::resolve_address);
    method<CmId, SocketAddress() const>(&CmId::local_address);
    method<CmId, Result<Device>()>(&CmId::open_device);
    method<CmId, Result<QueuePair>(ProtectionDomain&, const CompletionQueue&,
                                   const CompletionQueue&, QpOptions)>(&CmId::create_qp);
    method<CmId, Result<>(const ConnectionParameters&)>(&CmId::connect);
    method<CmId, Result<>(const ConnectionParameters&)>(&CmId::accept);
    method<CmId, Result<>(ByteView)>(&CmId::reject);
    method<CmId, Result<>(IpAddress)>(&CmId::join_multicast);
    method<CmId, Result<>(IpAddress)>(&CmId::leave_multicast);
    method<CmId, optional<CmEvent>(Duration)>(&CmId::next_event);

    static_assert(std::movable<Socket>);
    method<Socket, Result<>(SocketOption, u32)>(&Socket::set_option);
    method<Socket, Result<>(SocketAddress)>(&Socket::bind);
    method<Socket, Result<>(u32)>(&Socket::listen);
    method<Socket, Result<Socket>(Duration)>(&Socket::accept);
    method<Socket, Result<>(SocketAddress, Duration)>(&Socket::connect);
    method<Socket, Result<size_t>(ByteView, Duration)>(&Socket::send);
    method<Socket, Result<size_t>(SocketAddress, ByteView)>(&Socket::send_to);
    method<Socket, Result<size_t>(span<std::byte>, Duration)>(&Socket::receive);
    method<Socket, Result<size_t>(span<std::byte>, Duration)>(&Socket::receive_all);
    method<Socket, Result<ReceivedDatagram>(span<std::byte>, Duration)>(&Socket::receive_from);
    method<Socket, Result<>(Shutdown)>(&Socket::shutdown);
    method<Socket, void()>(&Socket::close);
    method<Socket, SocketAddress() const>(&Socket::local_address);
    method<Socket, Result<SocketAddress>() const>(&Socket::peer_address);
    method<Socket, Result<TcpInfo>() const>(&Socket::tcp_info);
}

// ---- Testbeds.

void testbeds() {
    function<std::unique_ptr<Simulator>(const string&, const SimulatorOptions&)>(open_simulator);
    function<std::unique_ptr<Testbed>(const HardwareOptions&)>(open_hardware);
    static_assert(std::derived_from<Simulator, Testbed> && std::has_virtual_destructor_v<Testbed>);
    method<Testbed, void(vector<Program>)>(&Testbed::run);
    method<Testbed, vector<string>() const>(&Testbed::hosts);
    method<Testbed, Host&(string_view)>(&Testbed::host);
    method<Testbed, void()>(&Testbed::report_leaks);
    method<Testbed, vector<Finding>(Language) const>(&Testbed::findings);
    method<Testbed, void(std::ostream&, Language) const>(&Testbed::print_findings);
    method<Testbed, std::map<string, u64>() const>(&Testbed::counters);
    method<Testbed, void(const std::filesystem::path&) const>(&Testbed::save_trace);
    method<Testbed, void(const std::filesystem::path&) const>(&Testbed::save_pcap);
    method<Simulator, Time() const>(&Simulator::now);
    method<Simulator, void(string_view)>(&Simulator::inject);
    method<Simulator, vector<string>() const>(&Simulator::unused_faults);
}

// ---- Arguments that may be left out.

static_assert(requires(Testbed& testbed, Host& host, Device& device, ProtectionDomain& pd,
                       MemoryRegion& region, GpuBuffer& gpu, CompletionChannel& channel,
                       CompletionQueue& cq, QueuePair& qp, CmId& cm, Socket& socket,
                       std::ostream& out) {
    use(open_simulator("pair"), open_hardware(), testbed.findings());
    testbed.print_findings(out);
    use(host.open_device(), host.create_cm_id(), host.open_socket(), host.ping({}),
        host.wait_for_memory({}));
    use(device.create_cq(1), device.next_event(), pd.create_qp(cq, cq), pd.create_srq());
    use(region.remote(), gpu.copy_from_host({}), gpu.copy_to_host({}), channel.wait(), cq.arm());
    use(endpoint_of(device, qp), attributes_for({}, {}, {}, {}, {}), connect(device, qp, {}, {}),
        connect(host, "h1", device, qp));
    use(cm.resolve_address({}), cm.create_qp(pd, cq, cq), cm.connect(), cm.accept(), cm.reject(),
        cm.next_event());
    use(socket.set_option({}), socket.listen(), socket.accept(), socket.connect({}),
        socket.send({}), socket.receive({}), socket.receive_from({}), socket.receive_all({}));
});

} // namespace

int main() {
    for (const auto part :
         {other_enums, address_structs, device_structs, work_structs, testbed_structs, values,
          hosts_and_devices, memory, queues, connections, testbeds}) {
        part();
    }
    return defaults_hold() ? 0 : 1;
}

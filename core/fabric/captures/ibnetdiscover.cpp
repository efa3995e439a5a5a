// The records of ibnetdiscover. ibsim's net files are the same language, with names of any kind for
// the nodes, and with most of each line left out.

#include "core/fabric/builder.hpp"
#include "core/fabric/captures/scanner.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

namespace rdmalab::fabric {
namespace {

/// Of "S-0002c903007b78b0".
std::optional<Guid> guid_in(std::string_view id) {
    constexpr std::size_t size = 18;
    const auto value = id.size() == size && id[1] == '-' && id.find_first_of("SHRshr") == 0
                           ? parse_unsigned("0x" + std::string(id.substr(2)))
                           : std::nullopt;
    return value ? std::optional(Guid{*value}) : std::nullopt;
}

std::string read_node_id(Scanner& in) {
    in.expect("\"");
    return std::string(in.until("\""));
}

Guid read_port_guid(Scanner& in) {
    if (!in.take("(")) {
        return {};
    }
    const Guid guid = in.guid();
    in.expect(")");
    return guid;
}

/// "[3]", and then in grouped output the number on the chassis, as "[ext 12]".
PortNumber read_port_number(Scanner& in, PortNumber most) {
    in.expect("[");
    const auto port = static_cast<PortNumber>(in.number("a port number", 1, most));
    in.expect("]");
    if (in.take("[ext")) {
        in.until("]");
    }
    return port;
}

/// "lid 13 lmc 0"
void read_own_lid(Scanner& in, PortIdentity& port) {
    in.expect("lid");
    port.lid = in.lid();
    if (!in.rest().empty() && !in.at("\"")) {
        in.expect("lmc");
        port.lmc = static_cast<std::uint8_t>(in.number("an LMC", 0, highest_lmc));
    }
}

/// What ibsim enables on a port, in the bits of PortInfo's fields. 0 if nothing was said.
struct Enabled {
    std::uint64_t widths = 0;
    std::uint64_t speeds = 0;
    std::uint64_t extended_speeds = 0;

    std::optional<LinkRate> best() const {
        if (widths == 0 && speeds == 0 && extended_speeds == 0) {
            return std::nullopt;
        }
        using enum Generation;
        constexpr std::array generations{Sdr, Sdr, Ddr, Qdr, Fdr, Edr, Hdr, Ndr};
        constexpr std::array lanes{Width::X4, Width::X1, Width::X4, Width::X8, Width::X12};
        constexpr std::uint64_t two_lanes = 16;
        return LinkRate{generations.at(std::bit_width(speeds | extended_speeds << 3U)),
                        (widths | 1U) == (two_lanes | 1U)
                            ? Width::X2
                            : lanes.at(std::bit_width(widths % two_lanes))};
    }
};

class RecordParser {
public:
    explicit RecordParser(std::string file) : capture_{.file = std::move(file)} {}

    Capture parse(std::string_view text) && {
        scan_lines(capture_, text, [&](Scanner& in) {
            capture_.check_counts(in.line(), ports_listed_);
            return read_line(in);
        });
        if (next_.line != 0) {
            capture_.warn(next_.line, "no Switch or Ca line follows; is the file cut short?");
        }
        resolve_names();
        return std::move(capture_);
    }

private:
    /// A peer that is called by a name of ibsim's, which a later record may give.
    struct NamedPeer {
        std::size_t node;
        std::size_t port;
        std::string id;
    };

    bool read_line(Scanner& in) {
        if (Scanner rest = in; rest.take("[") && (rest.at_digit() || rest.rest().empty())) {
            read_port(in);
            return true;
        }
        if (in.take("#")) {
            if (in.take("Initiated") && in.take("from") && in.take("node")) {
                capture_.origin = in.guid();
                capture_.origin_port = in.take("port") ? in.guid() : Guid{};
            }
            return true;
        }
        if (in.at("@[") || in.at("include \"") || in.at("module=")) {
            capture_.fail(in.line(), "ibsim's includes, modules and aliases are not read; run "
                                     "ibnetdiscover on that ibsim, and give its output");
        }
        constexpr std::array headings{"Chassis ", "Non-Chassis", "Hostname:"};
        return std::ranges::any_of(headings, [&](const char* start) { return in.at(start); }) ||
               read_setting(in) || read_record(in);
    }

    /// A line above a record, as "vendid=0x2c9".
    bool read_setting(const Scanner& line) {
        const std::size_t equals = line.rest().find('=');
        if (equals == std::string_view::npos) {
            return false;
        }
        const std::string key = lower_case(trim(line.rest().substr(0, equals)));
        Scanner in(capture_, line.line(), line.rest().substr(equals + 1));
        if (key == "width" || key == "speed" || key == "extspeed") {
            read_enabled(key.front(), in, enabled_);
            return true;
        }
        if (key == "vendid") {
            next_.vendor_id = static_cast<std::uint32_t>(in.hexadecimal("a vendor's id", 0xffffff));
        } else if (key == "devid") {
            next_.device_id =
                static_cast<std::uint16_t>(in.hexadecimal("a device's id", UINT16_MAX));
        } else if (key == "sysimgguid") {
            next_.system = in.guid();
        } else if (key == "switchguid" || key == "switchguids") {
            next_switch_guid_ = next_.guid = in.guid();
            next_.identity.guid = read_port_guid(in);
        } else if (key == "caguid" || key == "hcaguids" || key == "rtguid") {
            next_adapter_guid_ = next_.guid = in.guid();
        } else {
            return false;
        }
        next_.line = in.line();
        return true;
    }

    void read_enabled(char field, Scanner& in, Enabled& enabled) {
        if (field == 's') {
            constexpr std::uint64_t qdr = 4;
            const std::uint64_t speeds = in.number("a set of speeds", 0, 7);
            enabled.speeds = speeds != 0 ? speeds : qdr;
        } else if (field == 'e') {
            enabled.extended_speeds = in.number("a set of extended speeds", 0, 15);
        } else {
            enabled.widths = in.number("a set of widths", 1, 31);
            if (enabled.widths == 4 && !std::exchange(warned_of_width_, true)) {
                capture_.warn(in.line(), "ibsim reads a width of 4 as 8x, and so does rdmalab; for "
                                         "4x write 2");
            }
        }
    }

    bool read_record(Scanner& in) {
        const bool is_switch = in.take("Switch");
        const bool is_router = !is_switch && in.take("Rt");
        if (!(is_switch || is_router || in.take("Ca") || in.take("Hca")) ||
            !(in.at_digit() || in.rest().empty())) {
            return false;
        }
        CapturedNode node = std::exchange(next_, {});
        node.line = in.line();
        node.kind = is_switch ? NodeKind::Switch : NodeKind::Adapter;
        node.is_router = is_router;
        node.port_count =
            static_cast<PortNumber>(in.number("a number of ports", 1, limits::node_ports));
        identify(node, read_node_id(in));
        if (in.take("#") && in.take("\"")) {
            node.label.clear();
            node.description = in.until_last("\"");
            if (is_switch && (in.take("base") || in.take("enhanced"))) {
                in.expect("port");
                in.expect("0");
            }
            if (is_switch && !in.rest().empty()) {
                read_own_lid(in, node.identity);
            }
        } else if (!in.rest().empty()) {
            node.description = in.rest();
        }
        capture_.nodes.push_back(std::move(node));
        return true;
    }

    void identify(CapturedNode& node, const std::string& id) {
        node.description = node.label = id;
        const auto guid = guid_in(id);
        if (guid && node.guid != Guid{} && node.guid != *guid) {
            capture_.warn(node.line,
                          fmt::format("the GUID above, {}, is not this node's; it keeps {}",
                                      to_text(node.guid), to_text(*guid)));
        }
        // ibsim counts GUIDs up, and attaches programs such as opensm to the first node.
        const bool is_switch = node.kind == NodeKind::Switch;
        Guid& next = is_switch ? next_switch_guid_ : next_adapter_guid_;
        node.guid = guid.value_or(next);
        next.value = node.guid.value + (is_switch ? 1U : node.port_count + 1U);
        if (guid) {
            return;
        }
        capture_.origin = capture_.origin.value_or(node.guid);
        if (const auto [known, is_new] = named_.try_emplace(id, capture_.nodes.size()); !is_new) {
            capture_.fail(node.line, fmt::format("node '{}' has a record already, on line {}", id,
                                                 capture_.nodes[known->second].line));
        }
    }

    void read_port(Scanner& in) {
        if (capture_.nodes.empty()) {
            capture_.fail(in.line(), "a port comes before the first Switch or Ca line");
        }
        CapturedNode& node = capture_.nodes.back();
        CapturedPort port{.line = in.line(), .number = read_port_number(in, node.port_count)};
        port.identity.guid = read_port_guid(in);
        const std::string peer = read_node_id(in);
        if (const auto guid = guid_in(peer)) {
            port.peer = *guid;
        } else {
            named_peers_.push_back({capture_.nodes.size() - 1, node.ports.size(), peer});
        }
        port.peer_port = in.at("[") ? read_port_number(in, limits::node_ports) : PortNumber{1};
        port.peer_identity.guid = read_port_guid(in);
        Enabled enabled = enabled_;
        while (!in.rest().empty() && !in.take("#")) {
            const char field = lower_case(in.rest().substr(0, 1)).front();
            if (!in.take("w=") && !in.take("s=") && !in.take("e=")) {
                in.fail("'#', or one of ibsim's options w=, s= and e=,");
            }
            read_enabled(field, in, enabled);
        }
        read_comment(in, port);
        if (!port.rate && node.label.empty() && guid_in(peer)) {
            capture_.warn(in.line(), "this line gives no rate; is it cut short?");
        }
        port.rate = port.rate ? port.rate : enabled.best();
        capture_.check_port_lines(in.line(), node);
        node.ports.push_back(port);
        ++ports_listed_;
    }

    /// [lid 13 lmc 0] "peer" lid 2 4xEDR, unless it is a comment in someone's own words.
    static void read_comment(Scanner& in, CapturedPort& port) {
        if (in.at("lid ")) {
            read_own_lid(in, port.identity);
        }
        if (!in.take("\"")) {
            return;
        }
        in.until_last("\"");
        if (!in.take("lid")) {
            return;
        }
        port.peer_identity.lid = in.lid();
        const std::string_view rate = Scanner(in).word();
        port.rate = parse_link_rate(rate);
        if (!port.rate && !rate.empty() && rate.find('?') == std::string_view::npos) {
            in.fail(a_link_rate("4xEDR"));
        }
    }

    void resolve_names() {
        for (const auto& [node, index, id] : named_peers_) {
            CapturedPort& port = capture_.nodes[node].ports[index];
            const auto known = named_.find(id);
            if (known == named_.end()) {
                capture_.fail(port.line,
                              fmt::format("node '{}' has no record; is the file cut short?", id));
            }
            port.peer = capture_.nodes[known->second].guid;
        }
    }

    Capture capture_;
    /// What the lines above a record say of it.
    CapturedNode next_;
    Guid next_adapter_guid_{0x100000};
    Guid next_switch_guid_{0x200000};
    Enabled enabled_;
    std::size_t ports_listed_ = 0;
    bool warned_of_width_ = false;
    std::map<std::string, std::size_t> named_;
    std::vector<NamedPeer> named_peers_;
};

} // namespace

Capture parse_ibnetdiscover(std::string_view text, std::string file) {
    return RecordParser(std::move(file)).parse(text);
}

} // namespace rdmalab::fabric

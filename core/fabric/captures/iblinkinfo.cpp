// iblinkinfo prints a heading for each node and a line for each of its ports; with -l, each line
// names its own node instead, and gives its peer's GUID too.

#include "core/base/typed_text.hpp"
#include "core/fabric/captures/port_list.hpp"
#include "core/fabric/captures/scanner.hpp"

#include <algorithm>
#include <map>

namespace rdmalab::fabric {
namespace {

/// Each of a node's lines gets a copy. On the wire it has 64 bytes; a node name map may give more.
constexpr std::size_t longest_description = 256;

/// "4X 10.0 Gbps (FDR10) Active/ LinkUp", which gives a lane's signalling rate.
std::optional<LinkRate> rate_of_state(std::string_view state) {
    using enum Generation;
    constexpr auto signalling = std::to_array<std::pair<double, Generation>>({{2.5, Sdr},
                                                                              {5, Ddr},
                                                                              {10, Qdr},
                                                                              {14.0625, Fdr},
                                                                              {25.78125, Edr},
                                                                              {53.125, Hdr},
                                                                              {106.25, Ndr}});
    const std::size_t width_size = state.find_first_of("xX") + 1;
    const auto width = parse_name<Width>(state.substr(0, width_size));
    const double gbps = split_number(trim(state.substr(width_size))).first;
    const auto* speed = std::ranges::find(signalling, gbps, &std::pair<double, Generation>::first);
    if (!width || speed == signalling.end()) {
        return std::nullopt;
    }
    return LinkRate{lower_case(state).find("fdr10") != std::string::npos ? Fdr10 : speed->second,
                    *width};
}

/// "19   34[  ]"
void read_lid_and_port(Scanner& in, ListedPort& port) {
    port.lid = in.lid();
    port.number = in.port();
    in.expect("[");
    in.until("]");
}

using Mention = std::pair<Lid, std::string_view>;
using Cabling = std::tuple<Mention, PortNumber, Mention, PortNumber>;

Mention mention_of(const ListedPort& port) {
    return {port.lid, port.description};
}

Cabling cabling_of(const ListedPort& near, const ListedPort& far) {
    return {mention_of(near), near.number, mention_of(far), far.number};
}

/// The node that each key fits, or none where it fits several.
template <class Key>
using Owners = std::map<Key, std::optional<Guid>>;

template <class Key>
void claim(Owners<Key>& owners, const Key& key, Guid node) {
    if (std::optional<Guid>& owner = owners.try_emplace(key, node).first->second; owner != node) {
        owner.reset();
    }
}

class LinkInfoParser {
public:
    explicit LinkInfoParser(std::string file) : capture_{.file = std::move(file)} {}

    Capture parse(std::string_view text) && {
        scan_lines(capture_, text, [&](Scanner& in) { return read_heading(in) || read_port(in); });
        check_heading_was_used();
        find_peers();
        add_listed_ports(capture_, lines_);
        return std::move(capture_);
    }

private:
    /// "Switch: 0x0002c903007b78b0 leaf1:" or "CA: node7 HCA-1:"
    bool read_heading(Scanner& in) {
        const bool is_switch = in.at("Switch:") || in.at("Switch 0x");
        if (!is_switch && !in.at("CA:") && !in.at("Router:")) {
            return false;
        }
        check_heading_was_used();
        heading_ = {.kind = is_switch ? NodeKind::Switch : NodeKind::Adapter,
                    .is_router = in.at("Router:")};
        unused_heading_ = in.line();
        in.word();
        heading_.guid = is_switch ? in.guid() : Guid{};
        const Scanner at_description = in;
        heading_.description = in.until_last(":");
        if (heading_.description.size() > longest_description) {
            at_description.fail("a shorter description");
        }
        return true;
    }

    void check_heading_was_used() {
        if (unused_heading_ != 0) {
            capture_.warn(unused_heading_, fmt::format("'{}' has no ports; is the file cut short?",
                                                       heading_.description));
        }
    }

    bool read_port(Scanner& in) {
        if (!in.at("0x") && !(in.at_digit() && in.rest().find('[') != std::string_view::npos &&
                              in.rest().find("==") != std::string_view::npos)) {
            return false;
        }
        PortLine line{.line = in.line(), .port = read_own_port(in)};
        in.expect("==(");
        const Scanner at_state = in;
        const std::string_view state = in.until("==>");
        if (in.at("\"Port not available")) {
            capture_.warn(in.line(),
                          "this link is up, but its far end did not answer; it is left out");
        } else if (!in.take("[")) {
            ListedPort& peer = line.peer.emplace();
            peer.guid = in.at("0x") ? in.guid() : Guid{};
            read_lid_and_port(in, peer);
            in.expect("\"");
            peer.description = in.until_last("\"");
            line.rate = rate_of_state(state);
            if (!line.rate) {
                at_state.fail("a width and a speed from 2.5 to 106.25 Gbps, as 4X 25.78125 Gbps,");
            }
        }
        lines_.push_back(std::move(line));
        capture_.check_counts(in.line(), lines_.size());
        return true;
    }

    ListedPort read_own_port(Scanner& in) {
        ListedPort port = heading_;
        const bool has_guid = in.at("0x");
        port.guid = has_guid ? in.guid() : port.guid;
        if (has_guid && in.take("\"")) {
            const std::string_view rest = in.rest();
            const std::size_t end = rest.substr(0, rest.find("==(")).rfind('"');
            port = {.guid = port.guid, .description = std::string(trim(rest.substr(0, end)))};
            in.until(end == std::string_view::npos ? "\"" : rest.substr(0, end + 1));
        } else if (heading_.kind != (has_guid ? NodeKind::Adapter : NodeKind::Switch)) {
            capture_.fail(in.line(), fmt::format("this port has no '{}:' line above it",
                                                 has_guid ? "CA" : "Switch"));
        }
        unused_heading_ = 0;
        read_lid_and_port(in, port);
        return port;
    }

    /// Without -l, a peer is known only by its LID and its description. Before a subnet manager has
    /// run, all LIDs are 0; then the peer is the one that points back.
    void find_peers() {
        Owners<Mention> by_mention;
        Owners<Cabling> by_cabling;
        for (const PortLine& line : lines_) {
            claim(by_mention, mention_of(line.port), line.port.guid);
            if (line.peer) {
                claim(by_cabling, cabling_of(line.port, *line.peer), line.port.guid);
            }
        }
        std::map<Mention, Guid> unlisted;
        for (PortLine& line : lines_) {
            if (!line.peer || line.peer->guid != Guid{}) {
                continue;
            }
            ListedPort& peer = *line.peer;
            if (const auto owner = by_mention.find(mention_of(peer)); owner == by_mention.end()) {
                // A locally administered GUID, which no vendor's device has.
                const Guid made_up{0x0200'0000'0000'0000 | line.line << 8U};
                peer.guid = peer.lid == Lid{}
                                ? made_up
                                : unlisted.try_emplace(mention_of(peer), made_up).first->second;
            } else if (const auto guid = owner->second ? owner->second
                                                       : by_cabling[cabling_of(peer, line.port)]) {
                peer.guid = *guid;
            } else {
                capture_.fail(line.line,
                              fmt::format("several nodes are '{}' with LID {}; give the output of "
                                          "iblinkinfo -l, which tells them apart",
                                          peer.description, to_text(peer.lid)));
            }
        }
    }

    Capture capture_;
    ListedPort heading_;
    /// Its line, until a port follows.
    std::size_t unused_heading_ = 0;
    std::vector<PortLine> lines_;
};

} // namespace

Capture parse_iblinkinfo(std::string_view text, std::string file) {
    return LinkInfoParser(std::move(file)).parse(text);
}

} // namespace rdmalab::fabric

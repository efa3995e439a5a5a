// ibnetdiscover -p prints a line for each port, with its peer.

#include "core/fabric/captures/port_list.hpp"
#include "core/fabric/captures/scanner.hpp"

namespace rdmalab::fabric {
namespace {

/// "SW    51 81 0x946dae0300630bf6"
std::optional<ListedPort> read_typed_port(Scanner& in) {
    const std::string type = lower_case(in.word());
    if ((type != "sw" && type != "ca" && type != "rt") || !(in.at_digit() || in.rest().empty())) {
        return std::nullopt;
    }
    ListedPort port{.kind = type == "sw" ? NodeKind::Switch : NodeKind::Adapter,
                    .is_router = type == "rt"};
    port.lid = in.lid();
    port.number = in.port();
    port.guid = in.guid();
    return port;
}

/// What follows the port: "4x HDR - PEER ( 'own description' - 'peer's' )", or "4x ??? 'own'".
void read_ports_line(Scanner& in, PortLine& line) {
    const Scanner at_rate = in;
    std::string rate(in.word());
    rate += in.word();
    if (in.take("'")) {
        line.port.description = in.until_last("'");
        return;
    }
    in.expect("-");
    line.rate = parse_link_rate(rate);
    if (!line.rate && rate.find('?') == std::string::npos) {
        at_rate.fail(a_link_rate("4x EDR"));
    }
    const Scanner at_peer = in;
    line.peer = read_typed_port(in);
    if (!line.peer) {
        at_peer.fail("SW, CA or RT, and a LID,");
    }
    in.expect("(");
    in.expect("'");
    const std::string_view rest = in.rest();
    // A description may hold apostrophes.
    do {
        in.until("'");
    } while (!(in.take("-") && in.at("'")));
    const std::string_view own = rest.substr(0, rest.size() - in.rest().size());
    line.port.description = trim(own.substr(0, own.rfind('\'')));
    in.expect("'");
    line.peer->description = in.until_last("'");
    in.expect(")");
}

} // namespace

Capture parse_ibnetdiscover_ports(std::string_view text, std::string file) {
    Capture capture{.file = std::move(file)};
    std::vector<PortLine> lines;
    scan_lines(capture, text, [&](Scanner& in) {
        const auto port = read_typed_port(in);
        if (port) {
            read_ports_line(in, lines.emplace_back(PortLine{in.line(), *port}));
            capture.check_counts(in.line(), lines.size());
        }
        return port.has_value();
    });
    add_listed_ports(capture, lines);
    return capture;
}

} // namespace rdmalab::fabric

#include "core/base/errors.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/capture.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace rdmalab::fabric {
namespace {

/// Takes a line apart from the left, ignoring blanks and letter case. Throws InputError.
class Scanner {
public:
    Scanner(const Capture& capture, std::size_t line, std::string_view text)
        : capture_(&capture), line_(line), rest_(trim(text)) {}

    std::size_t line() const { return line_; }
    std::string_view rest() const { return rest_; }

    bool take(std::string_view word) {
        const bool found = equal_ignoring_case(rest_.substr(0, word.size()), word);
        skip(found ? word.size() : 0);
        return found;
    }

    void expect(std::string_view word) {
        if (!take(word)) {
            fail(fmt::format("'{}'", word));
        }
    }

    std::uint64_t number(std::string_view what, std::uint64_t least, std::uint64_t most) {
        const auto value = peek_digits(10);
        if (!value || *value < least || *value > most) {
            fail(fmt::format("{} from {} to {}", what, least, most));
        }
        skip(rest_.find_first_not_of("0123456789"));
        return *value;
    }

    Guid guid() {
        take("0x");
        const auto value = peek_digits(16);
        if (!value) {
            fail("a GUID");
        }
        skip(rest_.find_first_not_of("0123456789abcdefABCDEF"));
        return Guid{*value};
    }

    /// Up to the line's last quotation mark, since a description may hold some of its own.
    std::string description() {
        expect("\"");
        const std::size_t end = rest_.rfind('"');
        if (end == std::string_view::npos) {
            fail("a description in quotes");
        }
        std::string text(trim(rest_.substr(0, end)));
        skip(end + 1);
        return text;
    }

    std::string_view word() {
        const std::string_view taken = rest_.substr(0, rest_.find_first_of(" \t"));
        skip(taken.size());
        return taken;
    }

    [[noreturn]] void fail(std::string_view expected) const {
        capture_->fail(line_, rest_.empty()
                                  ? fmt::format("the line ends where {} should follow", expected)
                                  : fmt::format("expected {} at '{:.40}'", expected, rest_));
    }

private:
    void skip(std::size_t count) { rest_ = trim(rest_.substr(std::min(count, rest_.size()))); }

    std::optional<std::uint64_t> peek_digits(int base) const {
        std::uint64_t value = 0;
        const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
        return result.ec == std::errc{} ? std::optional(value) : std::nullopt;
    }

    const Capture* capture_;
    std::size_t line_;
    std::string_view rest_;
};

/// "S-0002c903007b78b0", with its quotes.
Guid read_node_id(Scanner& in) {
    in.expect("\"");
    if (!in.take("S-") && !in.take("H-") && !in.take("R-")) {
        in.fail("a node's type and GUID, as S-0002c903007b78b0,");
    }
    const Guid guid = in.guid();
    in.expect("\"");
    return guid;
}

std::optional<Guid> read_port_guid(Scanner& in) {
    if (!in.take("(")) {
        return std::nullopt;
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
        in.number("a port number", 0, UINT16_MAX);
        in.expect("]");
    }
    return port;
}

class Parser {
public:
    explicit Parser(std::string file) : capture_{.file = std::move(file)} {}

    Capture parse(std::string_view text) && {
        std::size_t number = 0;
        for (const std::string_view line : split(text, '\n')) {
            Scanner in(capture_, ++number, line);
            read_line(in);
        }
        return std::move(capture_);
    }

private:
    void read_line(Scanner& in) {
        if (in.rest().starts_with('[')) {
            read_port(in);
        } else if (in.take("#")) {
            if (in.take("Initiated") && in.take("from") && in.take("node")) {
                capture_.origin = in.guid();
            }
        } else if (in.take("sysimgguid=")) {
            next_.system = in.guid();
        } else if (in.take("switchguid=")) {
            in.guid();
            next_.identity.guid = read_port_guid(in).value_or(Guid{});
        } else if (!says_nothing_new(in)) {
            read_record(in);
        }
    }

    /// Model numbers, GUIDs that the record repeats, headings of groups, and progress lines.
    static bool says_nothing_new(Scanner& in) {
        constexpr std::array starts{"vendid=",  "devid=",      "caguid=",   "rtguid=",
                                    "Chassis ", "Non-Chassis", "Hostname:", "DR path "};
        return in.rest().empty() ||
               std::ranges::any_of(starts, [&](const char* start) { return in.take(start); });
    }

    void read_record(Scanner& in) {
        const std::string_view whole = in.rest();
        const std::string type = lower_case(in.word());
        if (type != "switch" && type != "ca" && type != "rt") {
            capture_.warn(in.line(),
                          fmt::format("ignored a line that is no record: '{:.60}'", whole));
            return;
        }
        CapturedNode node = std::exchange(next_, {});
        node.line = in.line();
        node.port_count = static_cast<PortNumber>(in.number("a number of ports", 1, most_ports));
        node.guid = read_node_id(in);
        in.expect("#");
        node.description = in.description();
        if (type == "switch") {
            node.kind = NodeKind::Switch;
            in.word(); // "base" or "enhanced"
            in.expect("port");
            in.expect("0");
            node.identity.lid = read_own_lid(in);
        } else if (type == "rt") {
            capture_.warn(in.line(), "routers are not simulated; this one forwards nothing");
        }
        node.hostless = type == "rt" || lower_case(node.description).ends_with("aggregation node");
        capture_.nodes.push_back(std::move(node));
    }

    void read_port(Scanner& in) {
        if (capture_.nodes.empty()) {
            capture_.fail(in.line(), "a port comes before the first Switch or Ca line");
        }
        CapturedNode& node = capture_.nodes.back();
        CapturedPort port{.line = in.line(), .number = read_port_number(in, node.port_count)};
        port.identity.guid = read_port_guid(in).value_or(Guid{});
        port.peer = read_node_id(in);
        port.peer_port = read_port_number(in, most_ports);
        read_port_guid(in);
        in.expect("#");
        if (node.kind == NodeKind::Adapter) {
            port.identity.lid = read_own_lid(in);
        }
        // The peer's own record has its description and its LID.
        in.description();
        in.expect("lid");
        in.number("a LID", 0, UINT16_MAX);
        port.rate = read_rate(in);
        node.ports.push_back(port);
    }

    /// "lid 13 lmc 0". A port that no subnet manager has reached says 0 or 65535.
    Lid read_own_lid(Scanner& in) {
        in.expect("lid");
        const std::uint64_t lid = in.number("a LID", 0, UINT16_MAX);
        in.expect("lmc");
        if (in.number("an LMC", 0, 7) != 0 && !std::exchange(warned_of_lmc_, true)) {
            capture_.warn(in.line(), "LMC is not simulated; every port keeps only its first LID");
        }
        return lid <= most_lids ? Lid{static_cast<std::uint16_t>(lid)} : Lid{};
    }

    static LinkRate read_rate(const Scanner& in) {
        const auto rate = parse_link_rate(Scanner(in).word());
        if (!rate) {
            in.fail(fmt::format("a width and a rate ({}), as 4xEDR,",
                                join(all_names<Generation>(), ", ")));
        }
        return *rate;
    }

    Capture capture_;
    /// What the lines above a record say of it.
    CapturedNode next_;
    bool warned_of_lmc_ = false;
};

} // namespace

Capture parse_ibnetdiscover(std::string_view text, std::string file) {
    return Parser(std::move(file)).parse(text);
}

} // namespace rdmalab::fabric

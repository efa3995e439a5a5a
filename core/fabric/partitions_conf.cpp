#include "core/fabric/partitions_conf.hpp"

#include "core/base/errors.hpp"
#include "core/base/limits.hpp"
#include "core/base/typed_text.hpp"
#include "core/fabric/name_index.hpp"
#include "core/fabric/reading.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace rdmalab::fabric {
namespace {

struct GroupFlag {
    std::string_view name;
    std::uint32_t GroupFlags::* field;
    std::uint32_t least;
    std::uint32_t most;
};

constexpr auto group_flags =
    std::to_array<GroupFlag>({{"mtu", &GroupFlags::mtu, 1, 5},
                              {"rate", &GroupFlags::rate, 2, 63},
                              {"scope", &GroupFlags::scope, 1, 15},
                              {"Q_Key", &GroupFlags::qkey, 0, UINT32_MAX},
                              {"TClass", &GroupFlags::traffic_class, 0, UINT8_MAX},
                              {"sl", &GroupFlags::sl, 0, 15},
                              {"FlowLabel", &GroupFlags::flow_label, 0, 0xfffff}});

/// NAME[=VALUE]
struct Assignment {
    std::string_view name;
    std::optional<std::string_view> value;
};

std::vector<Assignment> assignments_in(std::string_view text) {
    std::vector<Assignment> found;
    for (const std::string_view piece : split(text, ',')) {
        const std::size_t equals = piece.find('=');
        found.push_back(
            {trim(piece.substr(0, equals)), equals == std::string_view::npos
                                                ? std::nullopt
                                                : std::optional(trim(piece.substr(equals + 1)))});
    }
    return found;
}

/// opensm takes any beginning of a keyword for the whole, though only in the keyword's letter case.
bool abbreviates(std::string_view given, std::string_view keyword) {
    return !given.empty() && equal_ignoring_case(keyword.substr(0, given.size()), given);
}

template <NamedEnum E>
std::optional<E> abbreviated(std::string_view given) {
    for (const auto& [value, text] : names(E{})) {
        if (abbreviates(given, text)) {
            return value;
        }
    }
    return std::nullopt;
}

/// As in C, a leading 0 makes it octal.
std::optional<std::uint64_t> parse_c_number(std::string_view text) {
    if (!text.starts_with('0') || text.find_first_of("xX") == 1) {
        return parse_unsigned(text);
    }
    std::uint64_t value = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, 8);
    return error == std::errc{} && stop == text.data() + text.size() ? std::optional(value)
                                                                     : std::nullopt;
}

class PartitionReader {
public:
    PartitionReader(std::string file, const Fabric& fabric)
        : file_(std::move(file)), fabric_(&fabric), names_(fabric) {
        for (const Node& node : fabric.nodes) {
            for (const PortIdentity& port : node.ports) {
                port_guids_.insert(port.guid);
            }
        }
    }

    std::vector<Partition> read(std::string_view text, std::vector<std::string>& warnings) && {
        while (!text.empty()) {
            const std::string typed = as_typed(pop_line(text));
            const std::string_view line = typed;
            ++line_;
            const auto pieces = split(line.substr(0, line.find('#')), ';');
            for (std::size_t i = 0; i < pieces.size(); ++i) {
                read_piece(pieces[i]);
                if (i + 1 < pieces.size()) {
                    rule_.reset();
                }
            }
        }
        if (rule_) {
            line_ = rule_->line;
            warn("this rule has no ';' at its end; is the file cut short?");
        }
        if (partitions_.empty()) {
            line_ = 1;
            warn("there is no rule, so every port is a full member of the default partition");
        }
        for (std::string& warning : warnings_) {
            // Several managers may name the file.
            if (std::ranges::count(warnings, warning) == 0) {
                warnings.push_back(std::move(warning));
            }
        }
        return std::move(partitions_);
    }

private:
    /// What a rule's heading says, which holds until its semicolon.
    struct Rule {
        std::size_t line = 0;
        std::size_t partition = 0;
        GroupFlags flags{};
        Membership membership = Membership::Limited;
        bool ipoib = false;
        bool first_in_table = false;
    };

    std::string place() const { return fmt::format("{}:{}", file_, line_); }
    [[noreturn]] void fail(std::string_view cause) const { throw InputError(place(), cause); }

    void warn(std::string_view oddity) { add_warning(warnings_, place(), oddity); }

    void count_member() {
        if (++members_ > limits::partition_members) {
            fail(too_many_members());
        }
    }

    void read_piece(std::string_view text) {
        if (text.empty()) {
            return;
        }
        if (!rule_) {
            const std::size_t colon = text.find(':');
            if (colon == std::string_view::npos) {
                fail(fmt::format("expected a rule, as 'blue=0x0001 : ALL=full ;', at '{:.40}'",
                                 text));
            }
            read_heading(assignments_in(text.substr(0, colon)));
            text.remove_prefix(colon + 1);
        }
        const std::vector<Assignment> items = assignments_in(text);
        for (std::size_t i = 0; i < items.size(); ++i) {
            if (equal_ignoring_case(items[i].name, "mgid")) {
                read_group(std::span(items).subspan(i));
                return;
            }
            read_member(items[i]);
        }
    }

    void read_heading(const std::vector<Assignment>& items) {
        Rule rule{.line = line_};
        for (const Assignment& flag : std::span(items).subspan(1)) {
            if (read_group_flag(flag, rule.flags)) {
                continue;
            }
            const auto membership = abbreviated<Membership>(flag.value.value_or(""));
            if (abbreviates(flag.name, "ipoib")) {
                rule.ipoib = true;
            } else if (abbreviates(flag.name, "defmember") && membership) {
                rule.membership = *membership;
            } else if (abbreviates(flag.name, "defmember")) {
                warn("defmember must be full, limited or both; it is ignored");
            } else if (equal_ignoring_case(flag.name, "indx0")) {
                rule.first_in_table = true;
            } else {
                warn(fmt::format("ignored the unknown flag '{}'", flag.name));
            }
        }
        rule.partition = partition_for(items.front());
        Partition& partition = partitions_[rule.partition];
        // The first rule with ipoib makes the broadcast group, and the last rule sets the SL.
        if (!partition.ipoib) {
            partition.ipoib = rule.ipoib;
            partition.flags = rule.flags;
        }
        partition.flags.sl = rule.flags.sl;
        rule_ = rule;
    }

    std::size_t partition_for(Assignment title) {
        if (!title.value && title.name.find_first_of("0123456789") == 0) {
            title = {"", title.name};
        }
        const auto number = title.value ? parse_c_number(*title.value) : std::uint64_t{0};
        if (!number || *number > UINT16_MAX) {
            fail(fmt::format("'{}' is not a P_Key, which has 16 bits, as 0x8001", *title.value));
        }
        PKey pkey{static_cast<std::uint16_t>(*number & default_partition.value)};
        if (pkey == PKey{}) {
            pkey = key_for(title.name);
        }
        const auto [place, is_new] = places_.try_emplace(pkey, partitions_.size());
        if (is_new) {
            partitions_.push_back({.name = std::string(title.name), .pkey = pkey});
            named_.try_emplace(partitions_.back().name, pkey);
        }
        return place->second;
    }

    /// For a rule without one: that of the partition with its name, or the lowest that is free.
    PKey key_for(std::string_view name) {
        if (equal_ignoring_case(name, "Default")) {
            return default_partition;
        }
        if (const auto known = named_.find(name); !name.empty() && known != named_.end()) {
            return known->second;
        }
        for (; lowest_free_ < default_partition; ++lowest_free_.value) {
            if (!places_.contains(lowest_free_)) {
                return lowest_free_;
            }
        }
        fail("no P_Key is left for this partition");
    }

    bool read_group_flag(const Assignment& given, GroupFlags& flags) {
        const auto* flag = std::ranges::find_if(
            group_flags, [&](const GroupFlag& one) { return abbreviates(given.name, one.name); });
        if (flag == group_flags.end()) {
            return false;
        }
        const auto value = parse_c_number(given.value.value_or(""));
        if (value && *value >= flag->least && *value <= flag->most) {
            flags.*flag->field = static_cast<std::uint32_t>(*value);
        } else {
            warn(fmt::format("{} must be a code from {} to {}; '{}' is ignored", flag->name,
                             flag->least, flag->most, given.value.value_or("")));
        }
        return true;
    }

    void read_group(std::span<const Assignment> items) {
        const std::string text(items.front().value.value_or(""));
        const auto mgid = parse_gid(text);
        if (!mgid || !mgid->is_multicast()) {
            fail(fmt::format("'{}' is not a multicast GID, as ff12:401b::1", text));
        }
        MulticastGroup group{*mgid, rule_->flags};
        for (const Assignment& flag : items.subspan(1)) {
            if (!flag.name.empty() && !read_group_flag(flag, group.flags)) {
                warn(
                    fmt::format("ignored '{}': the rest of an mgid's line is for the group's flags",
                                flag.name));
            }
        }
        count_member();
        partitions_[rule_->partition].groups.push_back(group);
    }

    /// In capitals, a word means what it does to opensm. Otherwise it may be the host "a" or
    /// "self", and a slip such as "s" must not pass for SELF.
    bool may_be_keyword(std::string_view word) const {
        const bool in_capitals =
            std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
        return in_capitals || (word.size() > 2 && !names_.has(word));
    }

    void read_member(const Assignment& item) {
        const bool is_keyword = may_be_keyword(item.name);
        if (item.name.empty() || (is_keyword && abbreviates(item.name, "NONE"))) {
            return;
        }
        PartitionMember member{.membership = rule_->membership,
                               .first_in_table = rule_->first_in_table};
        if (item.value) {
            const auto membership = abbreviated<Membership>(*item.value);
            if (!membership) {
                warn(fmt::format("'{}' is not full, limited or both; '{}' is a limited member",
                                 *item.value, item.name));
            }
            member.membership = membership.value_or(Membership::Limited);
        }
        std::vector<PartitionMember>& members = partitions_[rule_->partition].members;
        if (const auto group = abbreviated<PortGroup>(item.name); group && is_keyword) {
            count_member();
            member.ports = *group;
            members.push_back(member);
            return;
        }
        for (const Guid guid : guids_of(item.name)) {
            count_member();
            member.ports = guid;
            members.push_back(member);
        }
    }

    std::vector<Guid> guids_of(std::string_view name) {
        if (const auto number = parse_c_number(name); number.value_or(0) != 0) {
            if (!port_guids_.contains(Guid{*number})) {
                warn(fmt::format("no port of the fabric has the GUID {}", name));
            }
            return {Guid{*number}};
        }
        std::vector<Guid> guids;
        for (const PortRef port : ports_named(name)) {
            guids.push_back((*fabric_)[port.node].ports[port.port].guid);
        }
        return guids;
    }

    std::vector<PortRef> ports_named(std::string_view name) const {
        try {
            return names_.find_ports(name);
        } catch (const InputError&) {
            fail(fmt::format(
                "'{}' is not a port's GUID, a host or node of the fabric, or one of {}{}", name,
                join(all_names<PortGroup>(), ", "),
                rule_->line < line_
                    ? fmt::format("; does the rule on line {} lack its ';'?", rule_->line)
                    : ""));
        }
    }

    std::string file_;
    const Fabric* fabric_;
    NameIndex names_;
    std::vector<std::string> warnings_;
    std::set<Guid> port_guids_;
    std::size_t line_ = 0;
    std::optional<Rule> rule_;
    std::vector<Partition> partitions_;
    std::map<PKey, std::size_t> places_;
    std::map<std::string, PKey, std::less<>> named_;
    PKey lowest_free_{1};
    std::size_t members_ = 0;
};

std::string flags_text(const GroupFlags& flags, const GroupFlags& inherited) {
    std::string text;
    for (const GroupFlag& flag : group_flags) {
        if (flags.*flag.field != inherited.*flag.field) {
            text += fmt::format(", {}={}", flag.name, flags.*flag.field);
        }
    }
    return text;
}

} // namespace

std::vector<Partition> parse_partitions(std::string_view text, const std::string& file,
                                        const Fabric& fabric, std::vector<std::string>& warnings) {
    return PartitionReader(file, fabric).read(as_plain_lines(text, file), warnings);
}

std::string too_many_members() {
    return fmt::format("the partitions have more members than the limit of {}",
                       limits::partition_members);
}

std::vector<std::string> partition_lines(const std::vector<Partition>& partitions) {
    std::vector<std::string> lines;
    for (const Partition& partition : partitions) {
        // indx0 belongs to a rule, so members that differ in it need rules of their own.
        const auto begin_rule = [&](bool first_in_table) {
            lines.push_back(fmt::format("{}={}{}{}{} :", partition.name, to_text(partition.pkey),
                                        first_in_table ? ", indx0" : "",
                                        partition.ipoib ? ", ipoib" : "",
                                        flags_text(partition.flags, {})));
            return first_in_table;
        };
        bool first = begin_rule(!partition.members.empty() && partition.members[0].first_in_table);
        for (const MulticastGroup& group : partition.groups) {
            lines.push_back("mgid=" + to_text(group.mgid) +
                            flags_text(group.flags, partition.flags));
        }
        for (const PartitionMember& member : partition.members) {
            if (member.first_in_table != first) {
                lines.back() += " ;";
                first = begin_rule(member.first_in_table);
            }
            lines.push_back(std::visit([](auto ports) { return to_text(ports); }, member.ports) +
                            "=" + to_text(member.membership));
        }
        lines.back() += " ;";
    }
    return lines;
}

} // namespace rdmalab::fabric

#include "views/workbench/forms.hpp"

#include "core/fabric/fault.hpp"
#include "core/fabric/settings.hpp"
#include "lessons/format/definition.hpp"
#include "views/panels/fabric/cabling.hpp"
#include "views/workbench/fabric_edits.hpp"

#include <algorithm>

namespace rdmalab::workbench {
namespace {

using Texts = std::vector<std::string>;
using Values = std::map<std::string, std::string>;

constexpr const char* anyone = "any";

Texts pieces_of(std::string_view text, char separator) {
    Texts pieces;
    for (const std::string_view piece : split(text, separator)) {
        if (!piece.empty()) {
            pieces.emplace_back(piece);
        }
    }
    return pieces;
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> texts) {
    return std::ranges::count(texts, text) != 0;
}

bool names_hosts(const Blank& blank) {
    return is_among(blank.offers, {"@host", "@peer", "@hosts", "@senders", "@targets", "@anyone"});
}

char separator_of(const Blank& blank) {
    if (blank.offers.starts_with('|')) {
        return '|';
    }
    return is_among(blank.offers, {"@hosts", "@senders", "@targets", "@list"}) ? ',' : '\0';
}

/// As in a lesson, the adapters of a fabric's only host play h0, h1 and so on.
Texts roles_in(const fabric::Fabric& fabric) {
    Texts roles;
    for (const fabric::Host& host : fabric.hosts) {
        roles.push_back(host.name);
    }
    if (roles.size() == 1 && fabric.hosts.front().adapters.size() > 1) {
        roles.resize(fabric.hosts.front().adapters.size());
        for (std::size_t i = 0; i < roles.size(); ++i) {
            roles[i] = fmt::format("h{}", i);
        }
    }
    return roles;
}

/// The step's keys as a form has them.
Values values_in(const json::Value& step) {
    Values values;
    for (const auto& [key, value] : step.object()) {
        if (key == "spec") {
            const fabric::Settings fault = fabric::parse_settings(value.text(), "");
            values.merge(values_in(fault.values));
            values["fault"] = fault.kind;
        } else if (key == "flows") {
            for (const char* end : {"from", "to"}) {
                Texts hosts;
                for (const json::Member& flow : value.object()) {
                    hosts.push_back(flow.value.at(end).text());
                }
                const bool all_one = std::ranges::count(hosts, hosts.at(0)) == std::ssize(hosts);
                values[end] = all_one ? hosts.front() : join(hosts, ",");
            }
        } else if (!is_among(key, {"table", "view"})) {
            Texts items;
            for (const json::Value& item : lessons::one_or_many(&value)) {
                items.push_back(item.text().substr(item.text().starts_with("$$") ? 1 : 0));
            }
            values[key] = join(items, ",");
        }
    }
    if (values.contains("fault")) {
        values.erase("change");
    }
    return values;
}

bool could_make(const Form& form, const Values& values) {
    const auto has = [&](const std::string& key) { return values.contains(key); };
    std::size_t known = 1;
    for (const Blank& blank : form.blanks) {
        known += has(blank.key) ? 1 : 0;
        const bool is_choice = !blank.offers.empty() && blank.offers.find_first_of("@|") != 0;
        if (is_choice && (!has(blank.key) || std::ranges::count(pieces_of(blank.offers, ','),
                                                                values.at(blank.key)) == 0)) {
            return false;
        }
    }
    return has(form.kind) && values.at(form.kind) == form.action && known == values.size();
}

/// The regions that the steps register, the latest first, and those of `own` after all others.
Texts buffers_in(const Scenario& scenario, const std::string& own) {
    Texts buffers;
    for (const json::Value& step : scenario.steps) {
        Values values = values_in(step);
        if (values["call"] != "ibv_reg_mr" && values["workload"] != "connected-pair") {
            continue;
        }
        for (const std::string& host : pieces_of(values["on"] + "," + values["peer"], ',')) {
            const std::string name = host + "." + (values["as"].empty() ? "buffer" : values["as"]);
            std::erase(buffers, name);
            buffers.insert(buffers.begin(), name);
        }
    }
    std::ranges::stable_partition(buffers,
                                  [&](const auto& name) { return !name.starts_with(own + "."); });
    return buffers;
}

Texts parts_offered(const std::string& offers, const fabric::Fabric& fabric) {
    if (offers == "@box") {
        return boxes_of(fabric);
    }
    const views::Cabling cabling(fabric);
    Texts parts;
    for (std::size_t i = 0; offers == "@link" && i < fabric.links.size(); ++i) {
        parts.push_back(cabling.name(std::min(fabric.links[i].a, fabric.links[i].b)));
    }
    for (std::size_t i = 0; offers == "@manager" && i < fabric.managers.size(); ++i) {
        parts.push_back(cabling.name(fabric.managers[i].port));
    }
    for (NodeId id{}; id.value < fabric.nodes.size(); ++id.value) {
        if (offers == "@switch" && cabling.is_switch(id)) {
            parts.push_back(fabric[id].name);
        }
        for (PortNumber port = 1;
             offers == "@port" && fabric[id].host && port <= fabric[id].port_count(); ++port) {
            parts.push_back(cabling.name({id, port}));
        }
    }
    return parts;
}

/// The two hosts that a new step is most likely for: those of the latest pair, or the first two.
std::pair<std::string, std::string> likely_hosts(const Scenario& scenario, const Texts& roles) {
    std::pair hosts(roles.at(0), roles.at(roles.size() > 1 ? 1 : 0));
    for (const json::Value& step : scenario.steps) {
        Values values = values_in(step);
        if (values.contains("peer") && !missing_host(step, scenario.fabric)) {
            hosts = {values["on"], values["peer"]};
        }
    }
    return hosts;
}

json::Value value_for(const Blank& blank, const std::string& typed) {
    const auto plain = [](const std::string& text) -> json::Value {
        const auto number = parse_unsigned(text);
        return number && std::to_string(*number) == text ? json::Value(*number) : text;
    };
    if (blank.key == "text") {
        return typed.starts_with('$') ? "$" + typed : typed;
    }
    if (blank.offers == "true") {
        return true;
    }
    json::Array items;
    for (const std::string& piece : pieces_of(typed, ',')) {
        items.push_back(blank.offers == "@list" ? plain(piece) : piece);
    }
    if (separator_of(blank) == ',') {
        return items.size() == 1 ? items.front() : items;
    }
    const bool is_name = blank.offers.starts_with('@') ||
                         is_among(blank.key, {"as", "qp", "pd", "cq", "buffer", "object"});
    return is_name ? typed : plain(typed);
}

/// The shorter list goes round, so that many senders can share one target.
json::Value flows_between(const Texts& from, const Texts& to) {
    json::Value flows = json::Object{};
    for (std::size_t i = 0; i < std::max(from.size(), to.size()); ++i) {
        flows.add(fmt::format("f{}", i + 1),
                  json::Object{{"from", from[i % from.size()]}, {"to", to[i % to.size()]}});
    }
    return flows;
}

} // namespace

const Form& form_named(std::string_view name) {
    const auto form = std::ranges::find(forms(), name, &Form::name);
    require(form != forms().end());
    return *form;
}

const Form* form_of(const json::Value& step) {
    const Values values = values_in(step);
    const auto form =
        std::ranges::find_if(forms(), [&](const Form& one) { return could_make(one, values); });
    return form == forms().end() ? nullptr : &*form;
}

std::vector<Field> fields_of(const Form& form, const Scenario& scenario, const json::Value* step) {
    const Texts roles = roles_in(scenario.fabric);
    if (roles.empty()) {
        throw Refusal("needs-host");
    }
    const auto [own, peer] = likely_hosts(scenario, roles);
    Values given = step != nullptr ? values_in(*step) : Values{};
    std::vector<Field> fields;
    for (const Blank& blank : form.blanks) {
        Field field{blank.key, blank.usual, {}, separator_of(blank)};
        if (names_hosts(blank)) {
            field.choices = roles;
            field.value = is_among(blank.offers, {"@peer", "@targets"}) ? peer : own;
            field.value += blank.offers == "@hosts" && peer != own ? "," + peer : "";
        } else if (blank.offers == "@buffer") {
            field.choices = buffers_in(scenario, own);
            field.value = field.choices.empty() ? peer + ".buffer" : field.choices.front();
        } else if (!blank.offers.starts_with('@')) {
            field.choices = pieces_of(blank.offers.substr(field.separator == '|' ? 1 : 0), ',');
        } else if (blank.offers != "@list") {
            field.choices = parts_offered(blank.offers, scenario.fabric);
            field.value = field.choices.empty() ? "" : field.choices.front();
        }
        if (const auto at = field.value.find("{peer}"); at != std::string::npos) {
            field.value.replace(at, std::string_view("{peer}").size(), peer);
        }
        field.value = step != nullptr ? given[blank.key] : field.value;
        if (blank.offers == "@anyone") {
            field.choices.insert(field.choices.begin(), anyone);
            field.value = given[blank.key].empty() ? anyone : field.value;
        }
        field.value = field.separator == '|' && field.value == "0" ? "" : field.value;
        fields.push_back(std::move(field));
    }
    return fields;
}

json::Value make_step(const Form& form, const std::vector<Field>& fields) {
    json::Value step = json::Object{{form.kind, form.action}};
    Texts pairs;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const Blank& blank = form.blanks.at(i);
        const std::string& value = fields[i].value;
        const bool is_empty = pieces_of(value, ',').empty();
        if (is_empty && (blank.offers.starts_with('@') || blank.key == "object")) {
            throw Refusal("needs-value", {{"key", blank.key}});
        }
        if (is_empty && blank.key == "flags") {
            step.add(blank.key, 0);
        } else if (is_empty || (blank.offers == "@anyone" && value == anyone)) {
            continue;
        } else if (form.action != "flows" || blank.key == "for") {
            step.add(blank.key, value_for(blank, value));
        }
        pairs.push_back(blank.key + "=" + value);
    }
    if (form.kind == "fault") {
        const std::string spec = form.action + (pairs.empty() ? "" : ":") + join(pairs, ",");
        fabric::parse_fault(spec);
        step = json::Object{{"change", "fault"}, {"spec", spec}};
    } else if (form.action == "flows") {
        step.add("flows", flows_between(pieces_of(fields.at(0).value, ','),
                                        pieces_of(fields.at(1).value, ',')));
    }
    if (const Texts columns = pieces_of(form.table, ','); !columns.empty()) {
        step.add("table", json::Array(columns.begin(), columns.end()));
    }
    if (!form.view.empty()) {
        step.add("view", form.view);
    }
    if (form_of(step) == nullptr) {
        throw Refusal("not-a-choice");
    }
    return step;
}

std::string title_of(const json::Value& step, Language language) {
    const Form* form = form_of(step);
    for (const char* key : {"operation", "test"}) {
        if (const json::Value* telling = step.find(key);
            telling != nullptr && form->name != "tcp") {
            return say(fmt::format("title-{}", key), language, {{"name", telling->text()}});
        }
    }
    return say("form." + form->name, language);
}

std::string actors_of(const json::Value& step) {
    Values values = values_in(step);
    const std::string first = values["on"] + values["from"] + values["node"];
    const std::string& remote = values["remote"];
    const std::string second =
        values["peer"] + values["with"] + values["to"] + remote.substr(0, remote.rfind('.'));
    return second.empty() ? first : first + " → " + second;
}

std::optional<std::string> missing_host(const json::Value& step, const fabric::Fabric& fabric) {
    const Texts roles = roles_in(fabric);
    const Texts boxes = boxes_of(fabric);
    Values values = values_in(step);
    for (const Blank& blank : form_of(step)->blanks) {
        if (!blank.offers.starts_with('@') || is_among(blank.offers, {"@list", "@buffer"})) {
            continue;
        }
        for (const std::string& piece : pieces_of(values[blank.key], ',')) {
            const std::string name = piece.substr(0, piece.find_first_of(":/"));
            const auto is_it = [&](const auto& known) { return known == name || known == piece; };
            if (std::ranges::none_of(roles, is_it) && std::ranges::none_of(boxes, is_it)) {
                return name;
            }
        }
    }
    return std::nullopt;
}

} // namespace rdmalab::workbench

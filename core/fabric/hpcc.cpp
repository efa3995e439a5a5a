#include "core/fabric/hpcc.hpp"

#include "core/base/typed_text.hpp"
#include "core/fabric/builder.hpp"
#include "core/fabric/link_keys.hpp"
#include "core/fabric/node_keys.hpp"
#include "core/fabric/settings.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rdmalab::fabric {
namespace {

/// Gives the lines that say something, as words that know their line. A "#" ends a line.
class WordLines {
public:
    WordLines(std::string_view text, const std::string& file)
        : text_(text), origin_{.file = std::make_shared<const std::string>(file)} {}

    /// Empty at the end of the file.
    json::Array next() {
        json::Array words;
        while (words.empty() && !text_.empty()) {
            ++origin_.line;
            std::string_view line = pop_line(text_);
            for (line = trim(line.substr(0, line.find('#'))); !line.empty();) {
                const std::string_view word = line.substr(0, line.find_first_of(" \t"));
                words.emplace_back(std::string(word), origin_);
                line = trim(line.substr(word.size()));
            }
        }
        return words;
    }

private:
    std::string_view text_;
    json::Origin origin_;
};

/// "100 Gbps" as one word.
json::Array with_units_joined(const json::Array& words) {
    json::Array joined;
    for (const json::Value& word : words) {
        if (joined.size() > 2 && std::isnan(split_number(word.string()).first)) {
            std::get<std::string>(joined.back().data()) += word.string();
        } else {
            joined.push_back(word);
        }
    }
    return joined;
}

class HpccReader {
public:
    HpccReader(std::string_view text, const std::string& file) : lines_(text, file) {
        loaded_.fabric.name = file;
    }

    LoadedFabric read() && {
        const json::Array counts = line_ = lines_.next();
        nodes_.resize(read_count(counts.at(0), "the number of nodes", 1, limits::nodes));
        read_switches(read_count(counts.at(1), "the number of switches", 0, nodes_.size()));
        const std::size_t links =
            read_count(counts.at(2), "the number of links", 0, limits::fabric_ports / 2);
        for (std::size_t i = 0; i < links; ++i) {
            read_link(with_units_joined(next_line(i, links, "links")));
        }
        if (const json::Array rest = lines_.next(); !rest.empty()) {
            loaded_.warnings.push_back(fmt::format(
                "{}: the first line declares {} links, so this line and all after it are ignored, "
                "as HPCC ignores them",
                rest.front().place(), links));
        }
        check_size(counts.front());
        build();
        return std::move(loaded_);
    }

private:
    struct Numbered {
        bool is_switch = false;
        PortNumber ports = 0;
        NodeId id{};
    };

    const json::Array& next_line(std::size_t found, std::size_t declared, std::string_view what) {
        json::Array words = lines_.next();
        if (words.empty()) {
            line_.front().fail(
                fmt::format("the file ends after {} of the {} {} that its first line declares",
                            found, declared, what));
        }
        return line_ = std::move(words);
    }

    void check_size(const json::Value& blamed) const {
        Tally tally;
        for (const Numbered& node : nodes_) {
            tally.add(node.is_switch ? NodeKind::Switch : NodeKind::Adapter,
                      std::max<PortNumber>(node.ports, 1));
        }
        if (const auto excess = tally.excess()) {
            blamed.fail(*excess);
        }
    }

    NodeId read_node(const json::Value& word) const {
        return id_at<NodeId>(read_count(word, "a node", 0, nodes_.size() - 1));
    }

    void read_switches(std::size_t count) {
        for (std::size_t found = 0; found < count;) {
            for (const json::Value& word : next_line(found, count, "switches")) {
                if (++found > count) {
                    word.fail(
                        fmt::format("'{}' comes after the {} switches that the first line declares",
                                    word.text(), count));
                }
                if (std::exchange(nodes_[read_node(word).value].is_switch, true)) {
                    word.fail(fmt::format("switch {} is listed twice", word.text()));
                }
            }
        }
    }

    PortRef read_end(const json::Value& word) {
        const NodeId number = read_node(word);
        if (nodes_[number.value].ports == limits::node_ports) {
            word.fail(fmt::format("node {} would need more than the {} ports that a node can have",
                                  word.text(), limits::node_ports));
        }
        return {number, ++nodes_[number.value].ports};
    }

    /// Its ends hold the file's numbers until the nodes are made.
    void read_link(const json::Array& words) {
        if (words.size() != 5) {
            words.front().fail(
                "a link is FROM TO RATE DELAY ERROR_RATE, as in: 0 1 100Gbps 0.001ms 0");
        }
        const json::Value keys = json::Object{{"rate", words[2]}, {"delay", words[3]}};
        Link link = read_link_keys(keys);
        if (!link.rate.is_ethernet()) {
            words[2].fail(
                fmt::format("'{}' is not an Ethernet rate, such as 100Gbps", words[2].text()));
        }
        link.a = read_end(words[0]);
        link.b = read_end(words[1]);
        link.loss = read_probability(words[4], "the error rate");
        loaded_.fabric.links.push_back(link);
    }

    void build() {
        Fabric& fabric = loaded_.fabric;
        for (const bool switches : {false, true}) {
            for (std::size_t number = 0; number < nodes_.size(); ++number) {
                Numbered& node = nodes_[number];
                const PortNumber ports = std::max<PortNumber>(node.ports, 1);
                if (node.is_switch == switches) {
                    node.id =
                        switches
                            ? add_node(fabric, NodeKind::Switch, fmt::format("switch{}", number),
                                       ports)
                            : add_adapter(fabric, add_host(fabric, fmt::format("node{}", number)),
                                          ports);
                }
            }
        }
        for (Link& link : fabric.links) {
            link.a.node = nodes_[link.a.node.value].id;
            link.b.node = nodes_[link.b.node.value].id;
        }
        read_node_keys(json::Object{{"tech", "roce"}}, fabric);
    }

    WordLines lines_;
    /// The last that was read.
    json::Array line_;
    std::vector<Numbered> nodes_;
    LoadedFabric loaded_;
};

} // namespace

bool is_hpcc_topology(std::string_view text) {
    const json::Array first = WordLines(text, {}).next();
    return first.size() == 3 && std::ranges::all_of(first, [](const json::Value& word) {
               return parse_unsigned(word.text()).has_value();
           });
}

LoadedFabric parse_hpcc_topology(std::string_view text, const std::string& file) {
    return HpccReader(text, file).read();
}

} // namespace rdmalab::fabric

#include "sim/subnet/lids.hpp"

#include <algorithm>
#include <span>

namespace rdmalab::sim {
namespace {

/// `holder` is the port that has the LID which this one `had`.
Problem explain_new_lid(const Subnet::Vertex& vertex, Lid had, std::optional<Guid> holder) {
    Problem problem{.details = {{"port", vertex.name()}, {"old", had}, {"new", vertex.lid}}};
    if (holder && had.value % vertex.lid_count() == 0) {
        problem.id = "duplicate-lid";
        problem.severity = Severity::Warning;
        problem.details.emplace_back("other", *holder);
    } else {
        problem.id = "lid-does-not-fit";
        problem.severity = Severity::Note;
        problem.details.emplace_back("lmc", vertex.lmc);
    }
    return problem;
}

} // namespace

bool LidBook::take(Subnet::Vertex& vertex, std::size_t lid) {
    const std::size_t end = lid + vertex.lid_count();
    if (lid == 0 || lid % vertex.lid_count() != 0 || end > limit_) {
        return false;
    }
    holders_.resize(std::max(holders_.size(), end));
    const auto range = std::span(holders_).subspan(lid, vertex.lid_count());
    if (std::ranges::any_of(range, [](const auto& holder) { return holder.has_value(); })) {
        return false;
    }
    std::ranges::fill(range, vertex.node.port_guid);
    vertex.lid = given_[vertex.node.port_guid] = id_at<Lid>(lid);
    return true;
}

std::vector<Problem> LidBook::assign(Subnet& subnet, std::uint8_t lmc) {
    limit_ = first_multicast_lid.value;
    for (const Subnet::Vertex& vertex : subnet.vertices) {
        if (vertex.switch_info.linear_capacity > 0) {
            limit_ = std::min<std::size_t>(limit_, vertex.switch_info.linear_capacity);
        }
    }
    std::vector<Subnet::Vertex*> wanting;
    std::size_t needed = 0;
    for (Subnet::Vertex& vertex : subnet.vertices) {
        vertex.lmc = vertex.is_switch() ? 0 : lmc;
        needed += vertex.lid_count();
        const auto& info = vertex.addressed_info();
        if (const auto known = given_.find(vertex.node.port_guid); known != given_.end()) {
            vertex.lid = known->second;
        } else if (info && !take(vertex, info->lid.value)) {
            wanting.push_back(&vertex);
        }
    }
    if (needed >= limit_) {
        // A switch without a LID would take down the ports that do get one, and routes between
        // them.
        std::ranges::stable_partition(wanting, [&](const Subnet::Vertex* vertex) {
            return vertex->is_switch() || vertex == &subnet.vertices.front();
        });
    }

    std::vector<Problem> problems;
    std::vector<const Subnet::Vertex*> left_out;
    // Where the search for a single LID has got to, and that for a range.
    std::size_t next_single = 0;
    std::size_t next_range = 0;
    for (Subnet::Vertex* vertex : wanting) {
        const Lid had = vertex->addressed_info()->lid;
        const auto holder = had.value < holders_.size() ? holders_[had.value] : std::nullopt;
        std::size_t& next = vertex->lmc == 0 ? next_single : next_range;
        while (next < limit_ && !take(*vertex, next)) {
            next += vertex->lid_count();
        }
        if (vertex->lid == Lid{}) {
            vertex->lmc = 0;
            left_out.push_back(vertex);
        } else if (had != Lid{}) {
            problems.push_back(explain_new_lid(*vertex, had, holder));
        }
    }
    if (!left_out.empty()) {
        problems.push_back({.id = "out-of-lids",
                            .details = {{"port", left_out.front()->name()},
                                        {"ports", left_out.size()},
                                        {"needed", needed},
                                        {"lids", limit_ - 1},
                                        {"lmc", lmc}},
                            .severity = Severity::Warning});
    }
    return problems;
}

} // namespace rdmalab::sim

#include "views/panels/traffic/traffic.hpp"

#include "views/story/packet_kinds.hpp"

#include <algorithm>
#include <unordered_map>

namespace rdmalab::views {
namespace {

constexpr double gbps_in_a_byte_a_picosecond = 8000;

/// `next` begins no earlier than the last of the spans.
void extend_spans(std::vector<TimeSpan>& spans, TimeSpan next) {
    if (spans.empty() || spans.back().to < next.from) {
        spans.push_back(next);
    }
    spans.back().to = std::max(spans.back().to, next.to);
}

/// The first `most` by a rank, in order, and of equals the earlier. It does not sort the rest.
template <class Item, class Outranks>
std::vector<Item> first_few(const std::vector<Item>& items, std::size_t most, Outranks outranks) {
    std::vector<Item> few;
    if (most >= items.size()) {
        few = items;
        std::ranges::stable_sort(few, outranks);
        return few;
    }
    for (const Item& item : items) {
        if (few.size() < most || outranks(item, few[most - 1])) {
            few.insert(std::ranges::upper_bound(few, item, outranks), item);
            few.resize(std::min(few.size(), most));
        }
    }
    return few;
}

} // namespace

Traffic::Traffic(const FabricHistory& history) : history_(&history), coverage_(history.trace()) {
    const trace::Trace& trace = history.trace();
    for (std::size_t node = 0; node < trace.fabric.nodes.size(); ++node) {
        first_records_.push_back(records_.size());
        for (std::size_t number = 0; number <= trace.fabric.nodes[node].port_count(); ++number) {
            const fabric::PortRef port{id_at<NodeId>(node), static_cast<PortNumber>(number)};
            records_.emplace_back(port, history.cabling());
        }
    }
    std::vector<TimeSpan> busy;
    for (const trace::PortSample& sample : trace.samples) {
        const TimeSpan span{sample.time - sample.period, sample.time};
        records_.at(place_of(sample.port)).add(sample);
        extend_spans(sampled_, span);
        if (sample.sent_bytes > 0 || sample.stalled > Duration{}) {
            extend_spans(busy, span);
        }
    }
    if (!trace.samples.empty()) {
        resolution_ = std::max(trace.samples[trace.samples.size() / 2].period, Duration{1});
    }
    std::vector<TimeSpan> crossed;
    tally_hops(crossed);
    std::vector<TimeSpan> both;
    std::ranges::merge(busy, crossed, std::back_inserter(both), {}, &TimeSpan::from,
                       &TimeSpan::from);
    for (const TimeSpan span : both) {
        extend_spans(busy_, span);
    }
    std::ranges::for_each(records_, &PortRecord::index);
}

void Traffic::tally_hops(std::vector<TimeSpan>& busy) {
    const trace::Trace& trace = history_->trace();
    std::unordered_map<PacketId, std::uint32_t> sizes;
    for (std::size_t at = 0; at < trace.events.size(); ++at) {
        const trace::Event& event = trace.events[at];
        if (const auto* sent = event.as<trace::PacketSent>();
            sent != nullptr && !is_preliminary(*sent)) {
            sizes[sent->packet] = sent->size;
        } else if (const auto* hop = event.as<trace::PacketHop>()) {
            const TimeSpan span{event.time, event.time + hop->duration};
            // Away from a filter's nodes only some packets are followed, which is not the load.
            if (span.length() > Duration{} && !has_samples(span) && coverage_.has_place_of(event) &&
                sizes.contains(hop->packet)) {
                records_.at(place_of(hop->from))
                    .add(span, {static_cast<double>(sizes[hop->packet])});
                extend_spans(busy, span);
            }
        } else if (event.as<trace::Deadlock>() != nullptr) {
            deadlocks_.push_back(id_at<trace::EventId>(at));
        }
    }
}

std::size_t Traffic::place_of(fabric::PortRef port) const {
    return first_records_[port.node.value] + port.port;
}

const PortRecord* Traffic::record_of(fabric::PortRef port) const {
    const bool exists = port.node.value < first_records_.size() &&
                        place_of(port) < records_.size() && records_[place_of(port)].port == port;
    return exists ? &records_[place_of(port)] : nullptr;
}

bool Traffic::has_gaps(TimeSpan span) const {
    return history_->trace().filter.is_set() && !has_samples(span);
}

bool Traffic::has_samples(TimeSpan span) const {
    const auto first = std::ranges::upper_bound(sampled_, span.from, {}, &TimeSpan::to);
    return first != sampled_.end() && first->from < span.to;
}

TimeSpan Traffic::busy_part(TimeSpan span) const {
    const auto first = std::ranges::upper_bound(busy_, span.from, {}, &TimeSpan::to);
    const auto after = std::ranges::lower_bound(busy_, span.to, {}, &TimeSpan::from);
    if (first >= after) {
        return {span.to, span.to};
    }
    const auto within = [&](TimeSpan part) {
        return TimeSpan{std::max(span.from, part.from), std::min(span.to, part.to)};
    };
    const auto longest = std::ranges::max_element(
        first, after, {}, [&](TimeSpan part) { return within(part).length(); });
    TimeSpan burst = within(*longest);
    const auto is_short = [&](Duration quiet) {
        return quiet <= std::max(burst.length(), 20 * resolution_);
    };
    for (auto next = longest + 1; next != after && is_short(next->from - burst.to); ++next) {
        burst.to = within(*next).to;
    }
    for (auto next = longest; next != first && is_short(burst.from - std::prev(next)->to); --next) {
        burst.from = within(*std::prev(next)).from;
    }
    return burst;
}

double Traffic::gbps(fabric::PortRef port, TimeSpan span) const {
    const PortRecord* record = record_of(port);
    return record == nullptr ? 0 : record->pace(span).bytes * gbps_in_a_byte_a_picosecond;
}

PortLoad Traffic::load_of(const FabricState& state, const PortRecord& record, TimeSpan span) {
    const PortRecord::Work pace = record.pace(span);
    PortLoad own{.port = record.port,
                 .gbps = pace.bytes * gbps_in_a_byte_a_picosecond,
                 .stalled = std::min(pace.stalled, 1.0)};
    if (own.gbps > 0 || own.stalled > 0) {
        own.link = record.plug->link;
        own.end = record.end;
        own.share = std::min(own.gbps / state.link(own.link).rate.data_rate().gbps(), 1.0);
    }
    return own;
}

PortLoad Traffic::load(const FabricState& state, fabric::PortRef port, TimeSpan span) const {
    const PortRecord* record = record_of(port);
    return record == nullptr ? PortLoad{.port = port} : load_of(state, *record, span);
}

const std::vector<PortLoad>& Traffic::all_loads(const FabricState& state, TimeSpan span) const {
    return loads_.get({state.cursor(), span}, [&] {
        std::vector<PortLoad> all;
        all.reserve(records_.size());
        for (const PortRecord& record : records_) {
            if (record.plug == nullptr) {
                continue;
            }
            if (const PortLoad own = load_of(state, record, span);
                own.gbps > 0 || own.stalled > 0) {
                all.push_back(own);
            }
        }
        return all;
    });
}

std::vector<PortLoad> Traffic::loads(const FabricState& state, TimeSpan span,
                                     std::size_t most) const {
    return first_few(all_loads(state, span), most,
                     [](const PortLoad& a, const PortLoad& b) { return a.share > b.share; });
}

std::uint64_t Traffic::longest_queue(fabric::PortRef port, TimeSpan span) const {
    const PortRecord* record = record_of(port);
    return record == nullptr || !has_samples(span) ? 0 : record->longest_queue(span);
}

const std::vector<fabric::PortRef>& Traffic::longest_queues(const FabricState& state, TimeSpan span,
                                                            double least_share,
                                                            std::size_t most) const {
    return queues_.get({span, least_share, most}, [&] {
        struct RankedQueue {
            std::uint64_t bytes = 0;
            const PortLoad* load = nullptr;
        };
        const bool is_sampled = has_samples(span);
        std::vector<RankedQueue> all;
        for (const PortLoad& load : all_loads(state, span)) {
            if (load.share >= least_share || load.stalled > 0) {
                all.push_back(
                    {is_sampled ? records_[place_of(load.port)].longest_queue(span) : 0, &load});
            }
        }
        std::vector<fabric::PortRef> ports;
        for (const RankedQueue& queue :
             first_few(all, most, [](const RankedQueue& a, const RankedQueue& b) {
                 return a.bytes != b.bytes ? a.bytes > b.bytes : a.load->share > b.load->share;
             })) {
            ports.push_back(queue.load->port);
        }
        return ports;
    });
}

std::vector<LaneBuffers> Traffic::lanes(fabric::PortRef port, TimeSpan span) const {
    const PortRecord* record = record_of(port);
    const trace::PortSample* latest = record != nullptr ? record->latest_sample(span.to) : nullptr;
    if (latest == nullptr || !has_samples(span)) {
        return {};
    }
    std::vector<LaneBuffers> found;
    for (const trace::LaneSample& lane : latest->lanes) {
        found.push_back({lane, lane.queued, lane.credits});
    }
    for (const trace::PortSample* sample : record->telling_samples(span)) {
        for (const trace::LaneSample& lane : sample->lanes) {
            for (LaneBuffers& buffers : found) {
                if (buffers.now.lane == lane.lane) {
                    buffers.most_queued = std::max(buffers.most_queued, lane.queued);
                    buffers.fewest_credits = std::min(buffers.fewest_credits, lane.credits);
                }
            }
        }
    }
    // A priority is sampled for ever once a single ARP frame has used it.
    const auto is_unused = [](const LaneBuffers& lane) {
        return lane.now.ethernet && lane.now.ethernet->xoff == 0 && lane.most_queued == 0;
    };
    if (!std::ranges::all_of(found, is_unused)) {
        std::erase_if(found, is_unused);
    }
    return found;
}

std::optional<PeerIntake> Traffic::intake_of_peer(fabric::PortRef port, std::uint8_t priority,
                                                  TimeSpan span) const {
    const Plug* plug = history_->cabling().plug(port);
    if (plug == nullptr) {
        return std::nullopt;
    }
    std::optional<PeerIntake> intake;
    for (const trace::PortSample* sample : records_[place_of(plug->peer)].telling_samples(span)) {
        for (const trace::LaneSample& lane : sample->lanes) {
            if (lane.lane == priority && lane.ethernet) {
                const std::uint32_t held = lane.ethernet->held;
                intake = {held, std::max(held, intake ? intake->most_held : 0),
                          lane.ethernet->xoff};
            }
        }
    }
    return intake;
}

std::optional<trace::SharedBuffer> Traffic::shared_buffer(fabric::PortRef port,
                                                          TimeSpan span) const {
    std::optional<trace::SharedBuffer> fullest;
    if (const PortRecord* record = record_of(port)) {
        for (const trace::PortSample* sample : record->telling_samples(span)) {
            if (const auto& shared = sample->shared;
                shared && (!fullest || shared->used > fullest->used)) {
                fullest = shared;
            }
        }
    }
    return fullest;
}

std::span<const fabric::PortRef> Traffic::deadlock(const FabricState& state, TimeSpan span) const {
    const auto later = std::ranges::lower_bound(deadlocks_, id_at<trace::EventId>(state.cursor()));
    if (later == deadlocks_.begin() || span.length() <= Duration{}) {
        return {};
    }
    const trace::Event& event = state.trace()[*std::prev(later)];
    const auto& ports = event.as<trace::Deadlock>()->ports;
    const auto is_stuck = [&](fabric::PortRef port) {
        constexpr double nearly_always = 0.99;
        return load(state, port, span).stalled > nearly_always;
    };
    if (event.time < span.from && !std::ranges::all_of(ports, is_stuck)) {
        return {};
    }
    return ports;
}

} // namespace rdmalab::views

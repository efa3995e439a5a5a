#include "views/panels/host/queue_view.hpp"

#include "core/base/text.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

Tone tone_of_slot(const trace::Slot& slot) {
    if (slot.stage != trace::Stage::Finished) {
        return slot.stage == trace::Stage::Posted ? Tone::Accent : Tone::Busy;
    }
    if (slot.status != Status::Success) {
        return Tone::Bad;
    }
    return slot.signaled ? Tone::Good : Tone::Control;
}

Chip stage_of_slot(const HostWords& words, const trace::Slot& slot, bool is_send) {
    const Tone tone = tone_of_slot(slot);
    switch (slot.stage) {
    case trace::Stage::Posted:
        return words.on_hardware()
                   ? Chip{words.say("stage.posted"), tone, words.say("hardware.hidden")}
                   : words.chip("stage.posted", tone);
    case trace::Stage::Taken: return words.chip(is_send ? "stage.sending" : "stage.filling", tone);
    case trace::Stage::Finished: break;
    }
    if (slot.status != Status::Success) {
        return words.chip(slot.status == Status::Flushed ? "stage.flushed" : "stage.failed", tone,
                          {{"status", slot.status}});
    }
    return words.chip(slot.signaled ? "stage.done" : "stage.held", tone);
}

EntryRow row_of_slot(const HostWords& words, const trace::Slot& slot) {
    const trace::Event& posted = words.moment.trace[slot.posted];
    const auto* send = posted.as<trace::SendPosted>();
    const std::string what =
        send != nullptr
            ? fmt::format("#{} {} {} B", slot.id, to_text(send->request.operation),
                          message_length(send->request))
            : fmt::format("#{} RECV {} B", slot.id,
                          total_length(posted.as<trace::ReceivePosted>()->request.local));
    return {what, stage_of_slot(words, slot, send != nullptr), slot.touched,
            words.is_fresh(slot.touched)};
}

EntryRow row_of_completion(const HostWords& words, const trace::CompletionEntry& entry,
                           bool polled) {
    const Completion& wc = entry.completion;
    const bool good = wc.status == Status::Success;
    std::string what = fmt::format("#{} {}", wc.id, good ? to_text(wc.kind) : to_text(wc.status));
    Chip stage =
        words.chip(polled ? "stage.polled" : "stage.waiting", polled ? Tone::Muted : Tone::Good);
    stage.tone = good ? stage.tone : Tone::Bad;
    stage.hint += fmt::format("\nwr_id {}, status {} ({}), qp_num {}", wc.id, number_of(wc.status),
                              to_text(wc.status), to_text(wc.qp));
    if (good && wc.kind >= CompletionKind::Receive) {
        stage.hint += fmt::format(", byte_len {}", wc.length);
        what += fmt::format(" {} B", wc.length);
    }
    if (good && wc.kind >= CompletionKind::Receive && wc.immediate) {
        stage.hint += fmt::format(", imm_data {:#x}", *wc.immediate);
        what += fmt::format(" imm {}", *wc.immediate);
    }
    return {what, stage, entry.touched, words.is_fresh(entry.touched)};
}

} // namespace

/// The rows on show end at the entry that was touched last, or else start at the oldest.
void show_work_queue(const HostWords& words, Section& section, const trace::WorkQueue& queue,
                     std::size_t capacity) {
    section.capacity = capacity;
    section.figure = fmt::format("{}/{}", queue.size(), capacity);
    std::size_t reach = 0;
    std::uint32_t latest = 0;
    for (const trace::Slot& slot : queue) {
        section.cells.push_back(tone_of_slot(slot));
        if (slot.touched.value > latest) {
            latest = slot.touched.value;
            reach = section.cells.size();
        }
    }
    for (std::size_t at = reach - std::min(reach, words.room.entry_rows);
         at < queue.size() && section.rows.size() < words.room.entry_rows; ++at) {
        section.rows.push_back(row_of_slot(words, queue[at]));
        section.fresh = section.fresh || section.rows.back().fresh;
    }
    if (queue.empty() && !words.room.compact) {
        section.remark = words.say("queue.empty");
    } else if (queue.size() > section.rows.size() && !words.room.compact) {
        section.remark = words.say("queue.more", {{"count", queue.size() - section.rows.size()}});
    }
}

void show_completion_queue(const HostWords& words, Section& section,
                           const trace::CompletionQueueState& cq) {
    section.fresh = words.is_fresh(cq.touched);
    section.figure = fmt::format(
        "{}/{}", words.on_hardware() ? "?" : std::to_string(cq.waiting.size()), cq.capacity);
    section.capacity = words.on_hardware() ? 0 : cq.capacity;
    if (cq.armed) {
        section.facts.push_back(words.chip("cq.armed", Tone::Control));
    }
    for (const auto& entry : cq.polled) {
        if (words.is_in_step(entry.touched)) {
            section.rows.push_back(row_of_completion(words, entry, true));
        }
    }
    const std::size_t waiting = std::min(cq.waiting.size(), words.room.entry_rows);
    while (section.rows.size() + waiting > words.room.entry_rows) {
        section.rows.erase(section.rows.begin());
    }
    for (const auto& entry : cq.waiting) {
        section.cells.push_back(entry.completion.status == Status::Success ? Tone::Good
                                                                           : Tone::Bad);
        if (section.cells.size() <= waiting) {
            section.rows.push_back(row_of_completion(words, entry, false));
        }
    }
    if (cq.waiting.size() > waiting) {
        section.remark = words.say("queue.more", {{"count", cq.waiting.size() - waiting}});
    } else if (cq.found_empty && words.is_in_step(*cq.found_empty)) {
        section.remark = words.say("cq.found-empty");
    } else if (section.rows.empty() && !words.room.compact) {
        section.remark = words.say(words.on_hardware() ? "cq.unknown" : "queue.empty");
    }
}

} // namespace rdmalab::views

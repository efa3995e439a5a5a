#pragma once

#include "core/base/language.hpp"
#include "views/story/trace_index.hpp"

namespace rdmalab::views {

enum class Category : std::uint8_t { Call, Cpu, Adapter, Packet, Management, Finding, Kernel };
/// A category's name for users is the message "category.NAME".
constexpr auto names(Category /*tag*/) {
    using enum Category;
    return std::to_array<Name<Category>>({{Call, "call"},
                                          {Cpu, "cpu"},
                                          {Adapter, "adapter"},
                                          {Packet, "packet"},
                                          {Management, "management"},
                                          {Finding, "finding"},
                                          {Kernel, "kernel"}});
}

struct Narration {
    Category category{};
    /// What happened and why it matters, in plain text. It names the host.
    std::string sentence{};
    /// A refused call, an error completion, a drop, a timeout or a finding.
    bool trouble = false;
};

Narration narrate(const TraceIndex& index, trace::EventId event, Language language);

/// Without making the sentence, for filtering long lists.
Category category_of(const TraceIndex& index, trace::EventId id);

} // namespace rdmalab::views

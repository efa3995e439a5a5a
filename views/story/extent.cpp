#include "views/story/extent.hpp"

#include "views/catalogue.hpp"

namespace rdmalab::views {
namespace {

std::string describe_filter(const trace::Filter& filter, Language language) {
    std::vector<std::string> parts;
    if (!filter.kinds.empty()) {
        parts.push_back(text("extent.kinds", language, {{"kinds", join(filter.kinds, ", ")}}));
    }
    if (!filter.nodes.empty()) {
        parts.push_back(text("extent.nodes", language, {{"nodes", join(filter.nodes, ", ")}}));
    }
    if (filter.from) {
        parts.push_back(text("extent.from", language, {{"time", *filter.from}}));
    }
    if (filter.until) {
        parts.push_back(text("extent.until", language, {{"time", *filter.until}}));
    }
    std::string sentence =
        text("extent.filtered", language, {{"parts", join(parts, text("extent.and", language))}});
    if (filter.from || filter.until) {
        sentence += filter.origin == forever
                        ? std::string(text("extent.no-origin", language))
                        : text("extent.origin", language, {{"time", filter.origin}});
    }
    return sentence;
}

std::string describe_cap(const trace::Trace& trace, Language language) {
    const Time end = trace.events.empty() ? Time{} : trace.events.back().time;
    const Time origin = trace.filter.origin;
    const char* id = origin == Time{} ? "extent.capped.at" : "extent.capped";
    return text(end < origin ? "extent.capped.early" : id, language,
                {{"count", trace.events.size()}, {"time", std::max(end - origin, Duration{})}});
}

} // namespace

std::vector<std::string> describe_extent(const trace::Trace& trace, Language language) {
    std::vector<std::string> sentences;
    if (trace.filter.is_set()) {
        sentences.push_back(describe_filter(trace.filter, language));
    }
    if (trace.capped) {
        sentences.push_back(describe_cap(trace, language));
    }
    if (trace.cut_short) {
        sentences.push_back(text("extent.cut-short", language, {{"count", trace.events.size()}}));
    }
    return sentences;
}

} // namespace rdmalab::views

#include "views/text/markdown.hpp"

#include "views/text/unicode.hpp"

#include <md4c.h>

#include <array>
#include <optional>
#include <utility>

namespace rdmalab::views {
namespace {

bool ends_wide(std::string_view text) {
    char32_t last = 0;
    while (!text.empty()) {
        last = pop_character(text);
    }
    return is_wide(last);
}

std::string_view decode_entity(std::string_view entity) {
    using Entity = std::pair<std::string_view, std::string_view>;
    constexpr auto known = std::to_array<Entity>(
        {{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&nbsp;", "\u00a0"}});
    for (const auto& [name, character] : known) {
        if (name == entity) {
            return character;
        }
    }
    return entity;
}

/// Receives md4c's callbacks.
class BlockBuilder {
public:
    void enter_block(MD_BLOCKTYPE type, const void* detail) {
        block_is_open_ = false;
        switch (type) {
        case MD_BLOCK_UL:
        case MD_BLOCK_QUOTE: nesting_.emplace_back(); break;
        case MD_BLOCK_OL:
            nesting_.emplace_back(static_cast<const MD_BLOCK_OL_DETAIL*>(detail)->start);
            break;
        case MD_BLOCK_LI: {
            auto& number = nesting_.back();
            marker_ = number ? std::to_string((*number)++) + "." : "•";
            break;
        }
        case MD_BLOCK_H: kind_ = BlockKind::Heading; break;
        case MD_BLOCK_CODE: kind_ = BlockKind::Code; break;
        default: break;
        }
    }

    void leave_block(MD_BLOCKTYPE type) {
        if (type == MD_BLOCK_UL || type == MD_BLOCK_OL || type == MD_BLOCK_QUOTE) {
            nesting_.pop_back();
        }
        if (type == MD_BLOCK_CODE && block_is_open_) {
            std::string& code = blocks_.back().spans.back().text;
            code.erase(code.find_last_not_of('\n') + 1);
        }
        block_is_open_ = false;
        kind_ = BlockKind::Paragraph;
        marker_.clear();
    }

    void change_span(MD_SPANTYPE type, const void* detail, bool entering) {
        const int step = entering ? 1 : -1;
        strong_ += type == MD_SPAN_STRONG ? step : 0;
        emphasis_ += type == MD_SPAN_EM ? step : 0;
        if (type == MD_SPAN_A && !entering && block_is_open_) {
            const MD_ATTRIBUTE& href = static_cast<const MD_SPAN_A_DETAIL*>(detail)->href;
            const std::string address(href.text, href.size);
            if (!blocks_.back().spans.back().text.ends_with(address)) {
                append(" (" + address + ")", false);
            }
        }
    }

    void add_text(MD_TEXTTYPE type, std::string_view text) {
        if (type == MD_TEXT_SOFTBR) {
            after_soft_break_ = true;
            return;
        }
        // A line end inside Chinese prose is no space.
        if (std::exchange(after_soft_break_, false) && block_is_open_ && !text.empty()) {
            std::string_view next = text;
            if (!ends_wide(blocks_.back().spans.back().text) || !is_wide(pop_character(next))) {
                append(" ", false);
            }
        }
        append(type == MD_TEXT_ENTITY ? decode_entity(text) : text, type == MD_TEXT_CODE);
    }

    std::vector<Block> finish() { return std::move(blocks_); }

private:
    void append(std::string_view text, bool code) {
        if (!std::exchange(block_is_open_, true)) {
            const bool starts_item = !marker_.empty() && kind_ == BlockKind::Paragraph;
            blocks_.push_back({.kind = starts_item ? BlockKind::ListItem : kind_,
                               .depth = nesting_.size(),
                               .marker = std::exchange(marker_, {})});
        }
        auto& spans = blocks_.back().spans;
        const SpanStyle style{.strong = strong_ > 0, .emphasis = emphasis_ > 0, .code = code};
        if (spans.empty() || spans.back().style != style) {
            spans.push_back({.style = style});
        }
        spans.back().text += text;
    }

    std::vector<Block> blocks_;
    /// The open lists and quotations. A numbered list has its next number.
    std::vector<std::optional<unsigned>> nesting_;
    BlockKind kind_ = BlockKind::Paragraph;
    std::string marker_;
    bool block_is_open_ = false;
    bool after_soft_break_ = false;
    int strong_ = 0;
    int emphasis_ = 0;
};

BlockBuilder& builder_at(void* self) {
    return *static_cast<BlockBuilder*>(self);
}

} // namespace

std::vector<Block> parse_markdown(std::string_view markdown) {
    MD_PARSER parser{};
    parser.flags = MD_FLAG_NOHTML;
    parser.enter_block = [](MD_BLOCKTYPE type, void* detail, void* self) {
        builder_at(self).enter_block(type, detail);
        return 0;
    };
    parser.leave_block = [](MD_BLOCKTYPE type, void* /*detail*/, void* self) {
        builder_at(self).leave_block(type);
        return 0;
    };
    parser.enter_span = [](MD_SPANTYPE type, void* detail, void* self) {
        builder_at(self).change_span(type, detail, true);
        return 0;
    };
    parser.leave_span = [](MD_SPANTYPE type, void* detail, void* self) {
        builder_at(self).change_span(type, detail, false);
        return 0;
    };
    parser.text = [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* self) {
        builder_at(self).add_text(type, {text, size});
        return 0;
    };
    BlockBuilder builder;
    md_parse(markdown.data(), static_cast<MD_SIZE>(markdown.size()), &parser, &builder);
    return builder.finish();
}

} // namespace rdmalab::views

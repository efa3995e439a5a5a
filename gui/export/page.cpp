#include "gui/export/page.hpp"

#include "gui/export/page_text.hpp"
#include "gui/export/page_views.hpp"
#include "views/terminal/lesson_text.hpp"
#include "views/text/markup.hpp"

namespace rdmalab::gui {
namespace {

using views::markup_text;
using views::Theme;

#include "page_files.inc"

std::string base64_of_hex(std::string_view hex) {
    constexpr std::string_view digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t at = 0; at < hex.size(); at += 3) {
        std::string group(hex.substr(at, 3));
        const bool is_whole = group.size() == 3;
        group.resize(3, '0');
        const auto bits = std::stoul(group, nullptr, 16);
        text += {digits[bits >> 6U], is_whole ? digits[bits & 63U] : '='};
    }
    return text;
}

/// The window's palette, for the style sheet.
std::string colour_variables(Theme theme) {
    std::string css = ":root{";
    const auto add = [&](const std::string& name, Colour colour) {
        css += fmt::format("--{}:#{:06x};", name, colour.rgb(theme));
    };
    for (const auto& [name, colour] : {std::pair("desk", colour::desk),
                                       {"paper", colour::paper},
                                       {"shade", colour::shade},
                                       {"rule", colour::rule},
                                       {"ink", colour::ink},
                                       {"faint", colour::faint_ink}}) {
        add(name, colour);
    }
    for (const auto& [name, tone] : {std::pair("accent", Tone::Accent),
                                     {"busy", Tone::Busy},
                                     {"good", Tone::Good},
                                     {"bad", Tone::Bad},
                                     {"control", Tone::Control}}) {
        add(name, strong(tone));
        add(std::string(name) + "-tint", tint(tone));
    }
    return css + "}";
}

/// Each step is a section, which is shown while the address names it. So links do the stepping,
/// and the one script only gives them keys.
class PageWriter {
public:
    PageWriter(lessons::LessonRun run, Language language)
        : language_(language), session_(std::move(run), language), walk_(*session_.walkthrough()),
          count_(walk_.player().steps().size()), text_(language), teller_(text_, walk_.run()) {}

    std::string page() {
        std::string sections = cover();
        for (std::size_t number = 0; number < count_; ++number) {
            sections += step(number);
        }
        return fmt::format(
            R"(<!DOCTYPE html>
<html lang="{}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}{}
@media screen and (prefers-color-scheme:dark){{{}{}}}
body{{font-family:{}}}
{}</style>
</head>
<body>
{}<script>{}</script>
</body>
</html>
)",
            language_ == Language::Chinese ? "zh-Hans" : "en", base64_of_hex(page_script_sha256),
            title(), colour_variables(Theme::Light), views_.colour_rules(Theme::Light),
            colour_variables(Theme::Dark), views_.colour_rules(Theme::Dark), picture_fonts,
            page_style, sections, page_script);
    }

private:
    std::string say(std::string_view id, const views::Details& details = {}) const {
        return markup_text(views::text("gui." + std::string(id), language_, details));
    }
    std::string title() const { return markup_text(walk_.run().lesson.title.in(language_)); }

    /// Section 0 is the cover.
    std::string navigation(std::size_t section) const {
        const auto link = [&](bool exists, const char* way, std::size_t to, std::string words) {
            return exists ? fmt::format(R"(<a rel="{}" href="#s{}">{}</a>)", way, to, words)
                          : fmt::format("<a>{}</a>", words);
        };
        return fmt::format(
            R"(<nav>{}<a href="#s0" title="{}"><span>{}</span> {}<progress value="{}" max="{}">)"
            "</progress></a>{}</nav>\n",
            link(section > 0, "prev", section - 1, "← " + say("back")), say("page.contents"),
            title(), section == 0 ? "" : say("step", {{"number", section}, {"count", count_}}),
            section, count_, link(section < count_, "next", section + 1, say("next") + " →"));
    }

    std::string cover() {
        teller_.title();
        for (const auto& [name, value] : walk_.run().settings.parameters) {
            text_.paragraph({name + "=" + value, views::Ink::Code});
        }
        std::string contents;
        for (std::size_t number = 0; number < count_; ++number) {
            const views::PlayedStep& played = walk_.player().steps()[number];
            if (played.index == 0) {
                const lessons::Scenario& part = walk_.run().lesson.scenarios[played.scenario];
                contents +=
                    fmt::format(R"({}<h3>{}</h3><ol start="{}">)", number > 0 ? "</ol>" : "",
                                markup_text(part.title.in(language_)), number + 1);
            }
            contents += fmt::format(R"(<li><a href="#s{}">{}</a>)", number + 1,
                                    markup_text(walk_.step_at(number).title.in(language_)));
        }
        const std::string notes =
            say("page.left-out") + (language_ == Language::Chinese ? say("model-written") : "");
        return fmt::format(R"(<section id="s0"><div class="text card">{}<p>{}</p>)"
                           R"(<p class="note">{}</p></div><div class="contents card">{}</ol></div>)"
                           "\n{}</section>\n",
                           text_.take(), say("page.how"), notes, contents, navigation(0));
    }

    std::string question(const lessons::Question& asked, std::size_t number) const {
        std::string html = R"(<div class="question">)";
        for (std::size_t choice = 0; choice < asked.choices.size(); ++choice) {
            html +=
                fmt::format(R"(<input type="radio" name="q{0}" id="q{0}-{1}"{2}>)"
                            R"(<label for="q{0}-{1}"><kbd>{1}</kbd><div>{3}</div></label>)",
                            number, choice + 1, choice == asked.answer ? R"( class="right")" : "",
                            markdown_html(asked.choices[choice].in(language_)));
        }
        return html + fmt::format(R"(<p class="note">{}</p><div class="why" aria-live="polite">)"
                                  R"(<b class="good">{}</b><b class="bad">{}</b>{}</div></div>)",
                                  say("question.how"), say("question.right"), say("question.wrong"),
                                  markdown_html(asked.explanation.in(language_)));
    }

    /// The values that the step has read, which a page cannot change.
    void tell_parameters() {
        views::Rows rows{{text_.say("gui.page.parameter"), "", text_.say("gui.page.value")}};
        for (const std::string& name : walk_.step().parameters) {
            const auto& values = walk_.scenario_run().values;
            if (const auto value = values.find(name); value != values.end()) {
                const auto& parameter = lessons::parameter_named(walk_.run().lesson, name, name);
                rows.push_back({parameter.label.in(language_), name, value->second});
            }
        }
        if (rows.size() > 1) {
            text_.table(rows);
        }
    }

    std::string step(std::size_t number) {
        walk_.player().go_to_step(number);
        session_.update(0);
        const views::StepPosition at{walk_.player().step().scenario, walk_.player().step().index};
        const lessons::Step& shown = walk_.step();
        if (at.step == 0) {
            teller_.scenario(at.scenario);
        }
        const std::string part = text_.take();
        teller_.outcome(at);
        tell_parameters();
        return fmt::format(
            R"(<section id="s{}"><div class="text card{}"><div class="part">{}</div><h2>{}</h2>{})"
            R"({}<div class="outcome">{}</div></div><div class="views">{}</div>)"
            "\n{}</section>\n",
            number + 1, shown.kind == lessons::StepKind::Command ? " broad" : "", part,
            markup_text(shown.title.in(language_)), markdown_html(shown.prose.in(language_)),
            shown.question ? question(*shown.question, number + 1) : "", text_.take(),
            views_.html(), navigation(number + 1));
    }

    Language language_;
    Session session_;
    views::Walkthrough& walk_;
    std::size_t count_;
    PageText text_;
    views::LessonText teller_;
    PageViews views_{session_};
};

} // namespace

std::string lesson_page(lessons::LessonRun run, Language language) {
    return PageWriter(std::move(run), language).page();
}

} // namespace rdmalab::gui

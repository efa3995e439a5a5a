#include "cli/grade/sheets.hpp"

#include "core/base/json_codec.hpp"
#include "core/base/text.hpp"
#include "views/text/csv.hpp"
#include "views/text/markup.hpp"

#include <algorithm>

namespace rdmalab::cli {
namespace {

using grading::Verdict;

std::string verdict_in_words(const views::Screen& screen, Verdict verdict) {
    return screen.say("grade.verdict." + to_text(verdict));
}

Verdict verdict_of(const Grade& grade) {
    const Mark* failure = grade.first_failure();
    return failure != nullptr ? failure->verdict : Verdict::Passed;
}

/// What befell the whole submission is told once, and under no case's name.
bool is_of_whole(Verdict verdict) {
    return verdict == Verdict::Missing || verdict == Verdict::NotBuilt ||
           verdict == Verdict::NotGraded;
}

std::string summary_of(const Grade& grade) {
    const Mark* failure = grade.first_failure();
    if (failure == nullptr) {
        return "";
    }
    return (is_of_whole(failure->verdict) ? "" : failure->id + ": ") + failure->reason;
}

std::vector<std::string_view> lines_of(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
    }
    return lines;
}

void show_failure(views::Screen& screen, const Mark& mark) {
    const std::string verdict = verdict_in_words(screen, mark.verdict);
    screen.heading(is_of_whole(mark.verdict) ? verdict : mark.id + ": " + verdict);
    screen.paragraph({mark.reason, views::Ink::Bad});
    screen.gap();
    for (const std::string_view line : lines_of(mark.details)) {
        screen.line({{std::string(line)}});
    }
    if (mark.repeat) {
        screen.gap();
        screen.paragraph({screen.say("grade.repeat")});
        screen.line({{"  " + *mark.repeat, views::Ink::Code}});
    }
    screen.gap();
}

void show_one(views::Screen& screen, const Grade& grade) {
    views::Rows rows{{screen.say("grade.case"), screen.say("grade.points"),
                      screen.say("grade.out-of"), screen.say("grade.result")}};
    // The same mistake often fails every case.
    std::vector<Verdict> told;
    for (const Mark& mark : grade.marks) {
        std::string result = verdict_in_words(screen, mark.verdict);
        const bool is_new = std::ranges::count(told, mark.verdict) == 0;
        if (mark.verdict != Verdict::Passed && is_new &&
            (mark.repeat || is_of_whole(mark.verdict))) {
            show_failure(screen, mark);
            told.push_back(mark.verdict);
        }
        if (!mark.reason.empty() && !is_of_whole(mark.verdict)) {
            result += ": " + mark.reason;
        }
        rows.push_back(
            {mark.id, std::to_string(mark.points), std::to_string(mark.out_of), std::move(result)});
    }
    screen.table(rows);
    screen.gap();
    screen.line({{screen.say("grade.total", {{"student", grade.student},
                                             {"points", grade.points()},
                                             {"most", grade.out_of()}}),
                  grade.first_failure() != nullptr ? views::Ink::Bad : views::Ink::Good}});
}

void show_class(views::Screen& screen, const std::vector<Grade>& grades) {
    views::Rows rows{{screen.say("grade.student"), screen.say("grade.points"),
                      screen.say("grade.result"), screen.say("grade.first-failure")}};
    for (const Grade& grade : grades) {
        rows.push_back({grade.student, std::to_string(grade.points()),
                        verdict_in_words(screen, verdict_of(grade)), summary_of(grade)});
    }
    screen.table(rows);
    screen.gap();
    screen.paragraph({screen.say(
        "grade.class", {{"passed", std::ranges::count(grades, Verdict::Passed, verdict_of)},
                        {"count", grades.size()},
                        {"most", grades.front().out_of()}})});
}

std::string junit_case(const std::string& suite, const Mark& mark) {
    const std::string opening = fmt::format(R"(    <testcase classname="{}" name="{}")", suite,
                                            views::markup_text(mark.id));
    if (mark.verdict == Verdict::Passed) {
        return opening + "/>\n";
    }
    std::string body;
    for (const std::string_view line : lines_of(mark.details)) {
        body += views::markup_text(line) + '\n';
    }
    return fmt::format(
        "{0}>\n      <{1} type=\"{2}\" message=\"{3}\">{4}{5}</{1}>\n    </testcase>\n", opening,
        mark.verdict == Verdict::NotGraded ? "error" : "failure", to_text(mark.verdict),
        views::markup_text(mark.reason), body, views::markup_text(mark.repeat.value_or("")));
}

} // namespace

void show_grades(views::Screen& screen, const std::vector<Grade>& grades) {
    if (grades.size() == 1) {
        show_one(screen, grades.front());
    } else {
        show_class(screen, grades);
    }
}

std::string grades_as_csv(const std::vector<Grade>& grades) {
    json::Array records;
    for (const Grade& grade : grades) {
        json::Object record{{"student", grade.student},
                            {"points", grade.points()},
                            {"out_of", grade.out_of()},
                            {"verdict", to_text(verdict_of(grade))}};
        for (const Mark& mark : grade.marks) {
            record.push_back({"points:" + mark.id, mark.points});
        }
        record.push_back({"reason", summary_of(grade)});
        records.emplace_back(std::move(record));
    }
    // Without a byte order mark, Excel reads the file in the system's code page.
    return "\xef\xbb\xbf" + views::to_csv(records);
}

std::string grades_as_junit(const std::string& lesson, const std::vector<Grade>& grades) {
    std::string xml =
        fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n",
                    views::markup_text(lesson));
    for (const Grade& grade : grades) {
        const std::string suite = views::markup_text(grade.student);
        const auto count = [&](Verdict verdict) {
            return std::ranges::count(grade.marks, verdict, &Mark::verdict);
        };
        const auto errors = count(Verdict::NotGraded);
        xml += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
                           suite, grade.marks.size(),
                           std::ssize(grade.marks) - count(Verdict::Passed) - errors, errors);
        for (const Mark& mark : grade.marks) {
            xml += junit_case(suite, mark);
        }
        xml += "  </testsuite>\n";
    }
    return xml + "</testsuites>\n";
}

json::Value grades_as_json(const std::string& lesson, const std::vector<Grade>& grades) {
    json::Array students;
    for (const Grade& grade : grades) {
        students.emplace_back(json::Object{{"student", grade.student},
                                           {"path", grade.path},
                                           {"points", grade.points()},
                                           {"out_of", grade.out_of()},
                                           {"verdict", to_text(verdict_of(grade))},
                                           {"marks", json::to_json(grade.marks)}});
    }
    return json::Object{{"lesson", lesson}, {"students", std::move(students)}};
}

} // namespace rdmalab::cli

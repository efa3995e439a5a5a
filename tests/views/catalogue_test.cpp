#include "tests/support/support.hpp"
#include "views/catalogue.hpp"

#include <regex>
#include <set>

using namespace rdmalab;
using views::text;

namespace {

/// The first group of each match.
std::set<std::string> matches(const std::string& text, const std::regex& pattern) {
    std::set<std::string> found;
    for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end;
         ++match) {
        found.insert(match->str(1));
    }
    return found;
}

std::string sources_in(std::initializer_list<std::string_view> folders) {
    std::string all;
    for (const std::string_view folder : folders) {
        for (const auto& entry :
             std::filesystem::recursive_directory_iterator(test::source_path(folder))) {
            if (entry.path().extension() == ".cpp" || entry.path().extension() == ".hpp") {
                all += test::read_file(entry.path());
            }
        }
    }
    return all;
}

} // namespace

TEST_CASE("placeholders take their values, which stay text") {
    CHECK(text("event.destroyed", Language::English,
               {{"host", "{object}"}, {"object", "{host}"}}) == "{object} destroys {host}.");
    CHECK(text("event.destroyed", Language::Chinese, {{"host", "h0"}, {"object", "QP"}}) ==
          "h0 销毁 QP。");
}

TEST_CASE("English words agree with their number") {
    CHECK(text("ladder.management", Language::English, {{"count", 1}}) == "1 management packet");
    CHECK(text("ladder.management", Language::English, {{"count", 11}}) == "11 management packets");
}

TEST_CASE("what is missing shows, rather than vanishing") {
    CHECK(text("no.such.id", Language::Chinese) == "no.such.id");
    CHECK(text("ladder.post", Language::English, {}) == "post {what}");
}

TEST_CASE("every message has both languages, with the same placeholders") {
    const std::regex placeholder(R"(\{([^|}]*)[|}])");
    for (const std::string& id : views::all_message_ids()) {
        CAPTURE(id);
        const std::string english(text(id, Language::English));
        const std::string chinese(text(id, Language::Chinese));
        CHECK_FALSE(english.empty());
        CHECK_FALSE(chinese.empty());
        CHECK(matches(english, placeholder) == matches(chinese, placeholder));
    }
}

TEST_CASE("every message id in the sources exists") {
    // A literal such as "ladder.post" whose first word begins some message's id. Those that end in
    // a dot are completed at run time, and their users' tests cover them.
    std::set<std::string> families;
    for (const std::string& id : views::all_message_ids()) {
        families.insert(id.substr(0, id.find('.')));
    }
    const auto literals = matches(sources_in({"views", "cli", "gui"}),
                                  std::regex(R"re("([a-z]+\.[a-z_.-]*[a-z])")re"));
    std::size_t checked = 0;
    for (const std::string& id : literals) {
        if (families.contains(id.substr(0, id.find('.')))) {
            CAPTURE(id);
            // The GUI leaves out the first word of its own ids, and two of those of its keys.
            const bool exists = views::has_text(id) || views::has_text("gui." + id) ||
                                views::has_text("gui.key." + id);
            CHECK(exists);
            ++checked;
        }
    }
    CHECK(checked > 100);
}

TEST_CASE("every finding in the sources has its text and its remedy, and the reverse") {
    const std::string sources = sources_in({"verbs_api", "sim", "hw", "lessons"});
    // Those that are named where they are made, and any other literal of that shape.
    auto reported = matches(
        sources,
        std::regex(
            R"re((?:\.id = |misuse\(|(?:report|findings\.push_back)\(\{\s*|Problem\{)"([a-z0-9-]+)")re"));
    const std::string models = sources_in({"verbs_api", "sim", "hw"});
    auto shaped = matches(models, std::regex(R"re("([a-z]+(?:-[a-z]+)+)")re"));
    const auto enum_names = matches(models, std::regex(R"re(\{[A-Z]\w+, "([a-z-]+)"\})re"));
    std::erase_if(shaped, [&](const std::string& word) {
        const bool names_file = word.starts_with("rdmalab-");
        return names_file || enum_names.contains(word) || views::has_text("bench.resource." + word);
    });
    reported.merge(shaped);
    CHECK(reported.size() > 40);
    for (const std::string& id : reported) {
        CAPTURE(id);
        CHECK(views::has_text("finding." + id));
    }
    for (const std::string& message : views::all_message_ids()) {
        if (message.starts_with("finding.")) {
            const std::string id = message.substr(message.find('.') + 1);
            CAPTURE(id);
            CHECK(views::has_text("remedy." + id));
            CHECK_MESSAGE(sources.find('"' + id + '"') != std::string::npos, "nothing reports it");
        }
    }
}

TEST_CASE("the Chinese README has the pictures, links and commands of the English") {
    const std::string english = test::read_file(test::source_path("README.md"));
    const std::string chinese = test::read_file(test::source_path("README.zh.md"));
    const std::regex link(R"(\]\(((?:docs|examples)/[^)]+?)(?:-zh)?(?:\.png)?\))");
    CHECK(matches(english, link) == matches(chinese, link));
    const std::regex command(R"(\n\./start ([a-z][^#\n]*[^#\n ]))");
    CHECK(matches(english, command) == matches(chinese, command));
}

#include "tests/fuzz/targets.hpp"
#include "tests/support/support.hpp"

#include <algorithm>

namespace rdmalab::fuzz {
namespace {

TEST_CASE("every target takes its seeds") {
    for (const Target& target : all_targets()) {
        SUBCASE(std::string(target.name).c_str()) {
            const Inputs seeds = target.seeds();
            CHECK_FALSE(seeds.empty());
            for (const std::string& seed : seeds) {
                INFO((target.form == Target::Form::Text ? seed.substr(0, 200)
                                                        : to_hex(bytes_of(seed))));
                bool is_taken = false;
                CHECK(test::error_of([&] { is_taken = target.function(seed); }) == "");
                CHECK(is_taken);
            }
        }
    }
}

TEST_CASE("a lender posts no request with a flag that would read its own memory") {
    const auto lender = std::ranges::find(all_targets(), "lender", &Target::name);
    std::string requests = lender->seeds().at(0);
    constexpr std::string_view flag = R"("SIGNALED")";
    requests.replace(requests.rfind(flag), flag.size(), R"({"code":8})");
    CHECK_FALSE(lender->takes(requests));
}

TEST_CASE("no input that once crashed does so now") {
    for (const auto& folder : files_in("tests/fuzz/crashes")) {
        const std::string name = folder.filename();
        const auto target = std::ranges::find(all_targets(), name, &Target::name);
        REQUIRE_MESSAGE(target != all_targets().end(), name);
        for (const auto& file : files_in("tests/fuzz/crashes/" + name)) {
            INFO(file.string());
            CHECK_NOTHROW(target->takes(contents_of(file)));
        }
    }
}

} // namespace
} // namespace rdmalab::fuzz

// Against what real systems did and printed. These files are not part of the repository.

#include "core/base/errors.hpp"
#include "core/base/text.hpp"
#include "core/verbs/qp_attributes.hpp"
#include "core/verbs/transitions.hpp"
#include "tests/support/support.hpp"

#include <algorithm>
#include <map>

namespace rdmalab::test {
namespace {

/// The flags in the first "[ A B ]" after `heading`.
QpMask mask_after(std::string_view line, std::string_view heading) {
    const std::size_t start = line.find('[', line.find(heading)) + 1;
    QpMask mask;
    for (const auto name : split(trim(line.substr(start, line.find(']', start) - start)), ' ')) {
        mask |= name.empty() ? QpMask() : QpMask(parse_name<QpAttribute>(name).value());
    }
    return mask;
}

/// "rc-transitions-from-init: RESET=ok INIT=ok RTS=EINVAL"
void check_transitions(QpState from, std::string_view results) {
    for (const auto result : split(trim(results), ' ')) {
        const auto parts = split(result, '=');
        CAPTURE(result);
        CHECK(
            find_transition(QpType::Rc, from, parse_name<QpState>(parts[0]).value()).has_value() ==
            (parts[1] == "ok"));
    }
}

TEST_CASE("the QP state machine is the one that SoftRoCE showed") {
    const auto path = shared_path("softroce/observed.txt");
    if (!path) {
        return;
    }
    const std::string text = read_file(*path);
    int checked = 0;
    for (const std::string_view line : split(text, '\n')) {
        const auto name = split(line.substr(0, line.find(':')), '-');
        CAPTURE(line);
        if (name.size() == 4 && name[1] == "transitions") {
            check_transitions(parse_name<QpState>(name[3]).value(),
                              line.substr(line.find(':') + 1));
            ++checked;
        } else if (name.size() == 4 && name[1] == "mask" && parse_name<QpState>(name[2])) {
            const Transition transition = find_transition(parse_name<QpType>(name[0]).value(),
                                                          parse_name<QpState>(name[2]).value(),
                                                          parse_name<QpState>(name[3]).value())
                                              .value();
            CHECK(transition.required == mask_after(line, "without"));
            // Linux allows an alternate path, but SoftRoCE has none to give.
            CHECK(transition.optional.without(QpAttribute::AlternatePath) ==
                  mask_after(line, "accepted"));
            ++checked;
        }
    }
    CHECK(checked >= 17);
}

} // namespace
} // namespace rdmalab::test

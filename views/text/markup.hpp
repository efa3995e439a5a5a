#pragma once

#include <string>
#include <string_view>

namespace rdmalab::views {

/// Anybody's text, made `printable`, as it stands in XML or HTML: between tags or in double quotes.
std::string markup_text(std::string_view text);

} // namespace rdmalab::views

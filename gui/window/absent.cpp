// What stands in for the GUI in a build without its libraries.

#include "core/base/errors.hpp"
#include "gui/gui.hpp"

namespace rdmalab::gui {

bool has_display() {
    return false;
}

void run(const Options& /*options*/) {
    throw MissingFacility(
        "this rdmalab was built without its GUI. Install libimgui-dev, libglfw3-dev, libgl-dev, "
        "libfontconfig-dev, libfreetype-dev and libstb-dev, and build again; ./start does both");
}

} // namespace rdmalab::gui

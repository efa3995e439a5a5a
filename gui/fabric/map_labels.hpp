#pragma once

#include "gui/fabric/map_wires.hpp"

namespace rdmalab::gui {

/// The words on the map. Each is drawn only where no box or earlier label is.
class MapLabels {
public:
    explicit MapLabels(const MapScene& scene);

    void draw_caption(const views::MapGroup& group);
    /// A badge at the first of a box's corners that has room.
    void draw_managers();
    void draw_tier_titles();
    /// Those of the selected switch, which its table speaks of.
    void draw_port_numbers(const std::vector<Wire>& wires);
    void draw_wire_labels(const std::vector<Wire>& wires);
    void draw_band_count(const views::MapBand& band);

    /// That of the label under the pointer.
    std::optional<LinkId> pointed_link() const { return pointed_link_; }

private:
    /// Keeps the room for a label, if it is free.
    bool claim(Rect box);
    /// At the first of these fractions of the wire where there is room.
    void draw_tag(const Wire& wire, NodeId start, std::initializer_list<float> fractions,
                  const std::string& words, Colour edge);

    const MapScene& scene_;
    std::vector<Rect> taken_;
    std::optional<LinkId> pointed_link_;
};

} // namespace rdmalab::gui

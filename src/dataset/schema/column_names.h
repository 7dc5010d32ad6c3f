#pragma once

#include <array>
#include <string_view>

// The canonical names by which columns are found.
namespace hiergraph {

struct NamePair {
  std::string_view source, target;
};

inline constexpr auto kEndpointNames = std::to_array<NamePair>({
    {"source", "target"},
    {"source", "destination"},
    {"source", "dest"},
    {"source", "sink"},
    {"src", "dst"},
    {"src", "dest"},
    {"src", "tgt"},
    {"src", "trg"},
    {"from", "to"},
    {"head", "tail"},
    {"start", "end"},
    {"origin", "destination"},
    {"origin", "dest"},
    {"subject", "object"},
    {"citing", "cited"},
    {"parent", "child"},
    {"sender", "receiver"},
    {"sender", "recipient"},
    {"follower", "followee"},
    {"follower", "followed"},
    {"caller", "callee"},
    {"left", "right"},
    {"u", "v"},
    {"i", "j"},
});

inline constexpr auto kWeakSourceNames =
    std::to_array<std::string_view>({"start", "left", "subject", "u", "i"});

// May follow or precede any of the names above: "FromNodeId", "node_from".
inline constexpr auto kEndpointAffixes =
    std::to_array<std::string_view>({"", "id", "node", "nodeid", "name", "vertex"});

// Usual in a header, but also possible as an id.
inline constexpr auto kKindNames = std::to_array<std::string_view>(
    {"account", "author", "customer", "employee", "friend", "gene", "id", "item", "itemid", "node", "paper",
     "person", "product", "protein", "user", "userid", "vertex"});

inline constexpr auto kWeightNames = std::to_array<std::string_view>({"weight", "weights", "edgeweight"});

// A 0/1 column of an edge table with one of these names says whether the row is an edge.
inline constexpr auto kEdgeIndicatorNames =
    std::to_array<std::string_view>({"edge", "isedge", "hasedge", "edgeexists", "link", "islink", "haslink",
                                     "linked", "islinked", "linkexists", "exists", "exist", "connected",
                                     "isconnected", "adjacent", "interacts", "interaction", "ispositive"});
// One with these names does too, unless it is a class of edges.
inline constexpr auto kPairLabelNames = std::to_array<std::string_view>(
    {"label", "labels", "edgelabel", "linklabel", "y", "ytrue", "class", "target", "groundtruth", "truth"});

// One with these names holds the outcome of an offer, which is 0 where no edge came of it.
inline constexpr auto kOutcomeNames = std::to_array<std::string_view>(
    {"click", "clicked", "isclick", "purchased", "bought", "liked", "converted", "accepted", "outcome"});

inline constexpr auto kIdNames =
    std::to_array<std::string_view>({"id", "nodeid", "node", "vertexid", "vertex"});
inline constexpr auto kLabelNames = std::to_array<std::string_view>({"label", "labels"});
inline constexpr auto kSplitNames = std::to_array<std::string_view>({"split"});
inline constexpr auto kGraphNames = std::to_array<std::string_view>({"graph", "graphid"});
inline constexpr auto kNodeTypeNames = std::to_array<std::string_view>({"nodetype", "type"});
inline constexpr auto kRelationNames = std::to_array<std::string_view>({"relation", "edgetype", "type"});
inline constexpr auto kSourceTypeNames =
    std::to_array<std::string_view>({"sourcetype", "srctype", "headtype", "fromtype"});
inline constexpr auto kTargetTypeNames =
    std::to_array<std::string_view>({"targettype", "dsttype", "tailtype", "totype"});
inline constexpr auto kSideNames = std::to_array<std::string_view>({"side"});

}  // namespace hiergraph

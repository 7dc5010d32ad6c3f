"""Small files in each format, as their specifications allow them. They also seed the fuzzers."""

GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<!-- a comment -->
<g:graphml xmlns:g="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<g:key id="d0" for="node" attr.name="colour" attr.type="string"><g:default>red</g:default></g:key>
<g:key id="d1" for="edge" attr.name="weight" attr.type="double"/>
<g:key id="d2" for="node" yfiles.type="nodegraphics"/>
<g:graph edgedefault="undirected">
<g:edge source="a&amp;b" target="c" directed="true"><g:data key="d1">2.5</g:data></g:edge>
<g:node id="a&amp;b"><g:data key="d0"><![CDATA[blue]]></g:data></g:node>
<g:node id="c"><g:data key="d2"><y:ShapeNode><y:NodeLabel>c</y:NodeLabel></y:ShapeNode></g:data>
<g:graph edgedefault="undirected"><g:node id="d"/><g:edge source="c" target="d"/></g:graph></g:node>
<g:node id="lone"/>
</g:graph></g:graphml>
"""

GEXF = """<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph defaultedgetype="undirected">
<attributes class="node"><attribute id="0" title="colour" type="string"><default>red</default></attribute>
</attributes>
<nodes><node id="a&amp;b"><attvalues><attvalue for="0" value="blue"/></attvalues></node>
<node id="c" label="c"><nodes><node id="d"/></nodes></node><node id="lone"/></nodes>
<edges><edge source="a&amp;b" target="c" weight="2.5" type="directed"/><edge source="c" target="d"/></edges>
</graph></gexf>
"""

GML = """# a comment
Creator "someone" Version [ major 1 ]
graph [ directed 1
  node [ id 1 label "a&amp;b" colour "bl&#117;e" graphics [ x 1.0 Line [ point [ x 2 ] ] ] ]
  node [id 2 label "c" colour "red"] node [ id 3 label "d" colour "red" ]
  node [ id 4 label "lone" colour "red" ]
  edge [ source 1 target 2 value 2.5 ] edge [ source 2 target 3 ] edge [ source 3 target 2 ]
]
"""

PAJEK = """% a comment
*Network sample
*vertices 4
1 "a&b" 0.5 0.5 ellipse colour blue
2 c 0.5 0.5 ellipse colour red
3 "d" 0.5 0.5 ellipse colour red
4 lone 0.5 0.5 ellipse colour red
*Arcs :1 "knows"
1 2 2.5
*Edgeslist
c 3
"""

PAJEK_MATRIX = "*Vertices 5 2\n*Matrix\n1 0 2\n0 0\n3\n"

MATRIX_MARKET = "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n\n4 4 2\n2 1 2.5\n3 2 1e0\n"
MATRIX_MARKET_ARRAY = "%%MatrixMarket matrix array integer general\n2 3\n1\n0\n0\n0\n2\n3\n"

TU = {
    "X_A.txt": "1, 2\n2, 1\n4, 5\n5, 4\n",
    "X_graph_indicator.txt": "1\n1\n1\n2\n2\n3\n",
    "X_graph_labels.txt": "-1\n1\n1\n",
    "X_node_labels.txt": "0\n7\n3\n0\n0\n3\n",
    "X_node_attributes.txt": "0.5, 1\n0.25, 2\n1, 3\n2, 4\n1, 1\n0, 0\n",
}
OGB = {
    "raw/edge.csv": "0,1\n0,1\n",
    "raw/num-node-list.csv": "3\n2\n1\n",
    "raw/num-edge-list.csv": "1\n1\n0\n",
    "raw/node-feat.csv": "0,1\n7,1\n3,1\n0,2\n0,2\n3,1\n",
    "raw/graph-label.csv": "0\n1\n1\n",
    "split/scaffold/train.csv": "0\n2\n",
    "split/scaffold/test.csv": "1\n",
}
LINQS = {"x.content": "p1\t0\t1\tml\np2\t1\t0\tdb\np3\t1\t1\tml\n", "x.cites": "p1\tp2\np2\tp4\n"}
LINQS_TABBED = {
    "X.NODE.paper.tab": "NODE\tpaper\ncat=1,2:label\tnumeric:w-a:0.0\n"
    "p1\tlabel=1\tw-b=0.5\tsummary=w-b\np2\tlabel=2\tw-a=0.25\tsummary=w-a\np3\tlabel=1\n",
    "X.DIRECTED.cites.tab": "DIRECTED\tcites\nNO_FEATURES\n"
    "1\tpaper:p2\t|\tpaper:p1\n2\tpaper:p4\t|\tpaper:p2\n",
}

DIMACS = "c a comment\np max 4 2\nn 1 s\nn 3 t\na 1 2 2.5\na 2 3 1\n"
DL_FILES = [
    "DL N = 4\nData:\n0 2.5 0 0\n0 0 1 0\n0 0 0 0\n0 0 0 0\n",
    "dl n=4, format=edgelist1\nlabels:\na,b,c,d\ndata:\n1 2 2.5\n2 3\n",
    "dl n=4\nformat = nodelist1\nlabels embedded\ndata:\nb a c\nd\n",
    "dl n=4 labels embedded: data:\na b c d\na 0 1 0 0\nb 0 0 1 0\nc 0 0 0 0\nd 0 0 0 0\n",
]

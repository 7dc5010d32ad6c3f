# A script: writes to OUTPUT the C++ source of page.html, with each {{file}} replaced by that file's text.
cmake_minimum_required(VERSION 4.4)
file(READ ${FOLDER}/page.html page)
string(REGEX MATCHALL "{{[a-z0-9_.]+}}" places "${page}")
foreach(place IN LISTS places)
  string(REGEX REPLACE "[{}]" "" name ${place})
  if(name STREQUAL "d3.js")
    file(READ ${D3_SCRIPT} text)
  elseif(name STREQUAL "d3.license")
    file(READ ${D3_LICENSE} text)
  else()
    file(READ ${FOLDER}/${name} text)
  endif()
  if(text MATCHES "</script|<!--")
    message(FATAL_ERROR "${name} holds text that would end its script element")
  endif()
  string(REPLACE "${place}" "${text}" page "${page}")
endforeach()
file(WRITE ${OUTPUT} "#include \"report/page_template.h\"

std::string_view hiergraph::page_template() { return R\"hiergraph_page(${page})hiergraph_page\"; }
")

warpsim_tool(tools_report)
warpsim_embed(tools_report report_queries queries/*.sql)

find_file(WARPSIM_D3 d3.min.js PATHS /usr/share/nodejs/d3/dist /usr/local/lib/node_modules/d3/dist
          DOC "D3 5 or later, which draws the reports")
if(NOT WARPSIM_D3)
  message(WARNING "Without D3, `warpsim report -o` will refuse. Install node-d3, or set WARPSIM_D3 to a d3.min.js.")
  warpsim_embed(tools_report report_assets web/*)
else()
  warpsim_embed(tools_report report_assets web/* ${WARPSIM_D3})
endif()

clsched_layer(graph
  SOURCES args.c arrange.c call.c check.c check_task.c claims.c dot.c dry_run.c expand.c failure.c fingerprint.c graph.c help.c identity.c items.c
          listing.c node.c params.c pass.c passes.c program.c recipes.c report.c run.c samples.c settings.c slot.c source.c space.c survey.c
          values.c verify.c words.c
          journal/history.c journal/journal.c journal/locate.c journal/place.c journal/record.c journal/tenure.c
          team/desk.c team/duties.c team/hand.c team/offers.c team/shards.c team/tables.c team/team.c team/tiles.c
  USES clsched_ops clsched_io PkgConfig::CLSCHED_YAML)

foreach(recipe convert deconvolve info)
  string(TOUPPER RECIPE_${recipe} symbol)
  clsched_embed(clsched_graph ${symbol} ${CMAKE_CURRENT_SOURCE_DIR}/recipes/${recipe}.yaml)
endforeach()

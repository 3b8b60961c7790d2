# Ad-server cost against the media plan: is each flight spending as fast as it should?

params:
  as_of: 2026-03-20 # the last day of the export

sources:
  plan:
    file: plan.csv
    input: {dayfirst: true}
    steps:
      - convertdates: {fields: [Start, End]}
      - convertnumbers: {fields: Budget}

steps:
  - rename: {fields: {Media Buy Key: Buy, Media Cost: Cost}}
  - unnest: {field: Buy, delimiter: ";", share: Cost, note: A placement's cost is shared equally between its buys.}
  - join:
      table: plan
      key: Buy
      where: Start <= Date <= End
      how: outer
      note: Cost outside every flight stays, and so does a flight without cost.
  - convert: {field: Flight, formula: "coalesce(Flight, 'Not in the plan')"}
  - aggregate:
      key: [Buy, Flight, Start, End, Budget]
      formulas: {Cost: "coalesce(sum(Cost), 0)"}

  # The budget is due evenly over the days of the flight. A pace of 1 is on plan.
  - addfield: {field: Days, formula: "days(Start, End) + 1"}
  - addfield: {field: Days gone, formula: "max(0, min(Days, days(Start, ${as_of}) + 1))", when: Days > 0}
  - addfield: {field: Due, formula: "round(Budget * {Days gone} / Days, 2)"}
  - addfield: {field: Pace, formula: "round(Cost / Due, 2)"}
  - addfield:
      field: Status
      formula: "'Behind' if Pace < 0.9 else 'Ahead' if Pace > 1.1 else 'On plan'"
      when: Due > 0
  - sort: {key: [Buy, Start]}

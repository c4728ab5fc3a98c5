# Five meetings, four hours. Meetings that share a person must not clash.
name: meetings
objective: min

domains:
  hours: {values: [9 .. 12]}

variables:
  planning: {domain: hours, cost_function: 2 * (planning - 9)}
  review: {domain: hours, cost_function: 12 - review}
  design: {domain: hours}
  hiring: {domain: hours}
  budget: {domain: hours, cost_function: abs(budget - 11)}

constraints:
  one_chair:
    type: intention
    function: float('inf') if planning == design or design == review else 0
  one_room:
    type: intention
    function: float('inf') if hiring == budget else 0
  design_before_review:
    type: intention
    function: |
      if design > review:
          return 5
      return review - design
  waiting:
    type: extensional
    variables: [planning, hiring]
    default: 3
    values:
      0: 9 10 | 10 11 | 11 12
      .inf: 9 9 | 10 10 | 11 11 | 12 12

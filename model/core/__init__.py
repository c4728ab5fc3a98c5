"""What every model is made of: parameters, a scenario, a graph, interventions and seeds."""

"""Robot dynamics, each written once as a CasADi expression."""

"""A small network that forecasts people from their pasts, their neighbours and the map."""

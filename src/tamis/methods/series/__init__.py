"""The parts of the search for drivers in time series. `tamis.methods.drivers` describes it."""

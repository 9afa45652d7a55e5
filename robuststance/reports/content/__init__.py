"""What every format says, apart from how each lays it out."""

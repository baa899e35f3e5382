"""The exact analysis of a level: optimal values, winnability and remarks."""

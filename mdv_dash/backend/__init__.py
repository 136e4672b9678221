"""All computation. Nothing here knows Dash or Plotly."""

description: A plan and a list of steps
plugins: [plan, todo]
